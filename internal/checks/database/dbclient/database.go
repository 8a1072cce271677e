// Package dbclient logs in to PostgreSQL, MySQL and Redis on a connection that
// it is given, and runs one query that only reads.
//
// It never dials, retries or falls back from TLS, and takes nothing from the
// environment or from files.
package dbclient

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Login is what a server is told.
type Login struct {
	Username, Password, Database string
	TLS                          *tls.Config // Nil for none.
}

// Query is a text that an engine has accepted.
type Query struct {
	sql     string
	show    string   // For SQL, the statement alone if it is SHOW and a few plain words.
	command []string // For Redis.
}

// Engine is a kind of server.
type Engine struct {
	Name string
	Port int // The usual one.
	// ParseQuery accepts a query that only reads. Errors continue an argument's name.
	ParseQuery func(string) (Query, error)
	logIn      func(context.Context, *transport.SingleConn, Login) (session, error)
}

// The engines.
var (
	Postgres = Engine{Name: "postgres", Port: 5432, ParseQuery: parseSQL, logIn: logInToPostgres}
	MySQL    = Engine{Name: "mysql", Port: 3306, ParseQuery: parseSQL, logIn: logInToMySQL}
	Redis    = Engine{Name: "redis", Port: 6379, ParseQuery: parseRedisCommand, logIn: logInToRedis}
)

type session interface {
	// ping shows that the server does more than accept logins, as a proxy with nothing behind it would.
	ping(context.Context) error
	query(context.Context, Query, *Rows) error
	// close says goodbye, so that the server logs no aborted connection.
	close(context.Context)
}

// RefusalError is an error that the server itself sent. Its text may quote data.
type RefusalError struct {
	Text   string
	Hint   string
	Denied bool // The credentials were turned down.
	Final  bool // The query itself is at fault, so waiting cannot help.
}

func (r *RefusalError) Error() string { return r.Text }

// ErrNoTLS says that the server declined to begin TLS. Nothing was sent to it.
var ErrNoTLS = errors.New("the server does not offer TLS")

// QueryError is any error that came after the login had succeeded.
type QueryError struct{ error }

func (e *QueryError) Unwrap() error { return e.error }

// HandshakeError is a TLS handshake that failed with a server that may have no TLS, and no way to say so.
type HandshakeError struct{ error }

func (e *HandshakeError) Unwrap() error { return e.error }

// ErrProtocol says that the server is of another kind, or broken.
var ErrProtocol = verdict.Advise("the server does not speak this engine's protocol", "Check engine and port, and whether the server expects TLS.")

// Visit logs in and, unless query is nil, returns its rows. conn must close when ctx ends.
func (e Engine) Visit(ctx context.Context, conn net.Conn, login Login, query *Query) (*Rows, error) {
	s, err := e.logIn(ctx, transport.NewSingleConn(conn), login)
	if err != nil {
		return nil, err
	}
	defer s.close(ctx)
	if query == nil {
		return nil, s.ping(ctx)
	}
	rows := &Rows{}
	if err = s.query(ctx, *query, rows); err != nil {
		return nil, &QueryError{err}
	}
	return rows, nil
}

// serverTimeLimit is how long a server may work on a query. Servers do not
// notice a client that has left, so each attempt would add a query that runs
// on. It ends after the attempt, whose own timeout is then what gets reported.
func serverTimeLimit(ctx context.Context) time.Duration {
	const longest = 24 * time.Hour
	if deadline, ok := ctx.Deadline(); ok {
		return min(max(time.Until(deadline), 0)+500*time.Millisecond, longest)
	}
	return longest
}

// Package database is validate_database.
package database

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/database/dbclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/pace"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_database.
var Kind = engine.Kind{
	Name: "database",
	Doc: "Waits until a login to PostgreSQL, MySQL, MariaDB or Redis succeeds, and an optional query gives the right result. " +
		"Nothing is taken from `PG*` variables, `~/.pgpass` or `~/.my.cnf`, and no local file is ever sent. " +
		"Once the server has given a wrong answer, the right one must come 10 times running, so that retries cannot pick the one good " +
		"replica of a pool.",
	Observed: []*args.Field{
		{Name: "row_count", Type: args.Number, Doc: "How many rows the query gave."},
		engine.Output("result", "The query's rows, as JSON."),
	},
	Read: read,
}

type databaseCheck struct {
	engine dbclient.Engine
	login  dbclient.Login
	tls    *tlsclient.Config // Nil for none.
	query  *dbclient.Query   // Nil for none.
	result *match.Matcher
}

func read(s engine.Config) engine.Spec {
	engines := map[string]dbclient.Engine{"postgres": dbclient.Postgres, "mysql": dbclient.MySQL, "redis": dbclient.Redis}
	choice := s.Choice("engine", "The kind of server. Use `mysql` for MariaDB too, `redis` for Valkey, and `postgres` for PgBouncer.",
		"postgres", "mysql", "redis").Required()
	check := databaseCheck{engine: engines[choice.Or("postgres")]}
	port := s.Port("port", "The port, for hosts that are not given as `host:port`. Defaults to the engine's usual one: 5432, 3306 or 6379.")
	port.Value = port.Or(check.engine.Port)
	targets := s.ReadDialTargets(port)

	username := s.Word("username", "The user to log in as. Required for PostgreSQL and MySQL. For Redis it defaults to the user `default`.").
		Check(args.HasNoNUL)
	password := s.Password("password", "The user's password. By default there is none. "+
		"After a refused login, attempts slow down so that the account is not locked.")
	name := s.Word("database", "The name of the database to use, or for Redis its number. "+
		"Defaults to the user's name for PostgreSQL, none for MySQL, and 0 for Redis.").Check(args.HasNoNUL)
	check.login = dbclient.Login{Username: username.Value, Password: password.Value, Database: name.Value}
	check.tls = readDatabaseTLS(s.Block, password)

	query := s.String("query", "A query that only reads. By default the check logs in and makes a trivial request. "+
		"For SQL, give one statement that begins with `SELECT`, `WITH`, `SHOW`, `EXPLAIN`, `DESCRIBE`, `VALUES` or `TABLE`. "+
		"It runs in a read-only transaction that is never committed, and a syntax error ends the check at once. "+
		"A function that it calls can still act outside the transaction, so use an account with few rights. "+
		"PostgreSQL then runs it a second time, in an ordinary transaction that is rolled back, so that the result shows the server's own "+
		"settings: allow for both runs in `attempt_timeout`. "+
		"For Redis, give one of these commands, quoted as for `redis-cli`: `"+strings.Join(dbclient.RedisCommands, "`, `")+"`.").Check(args.HasNoNUL)
	result := args.One(s.Block, "result", "Assertions on the query's rows, which are written as a JSON array of objects, such as "+
		"`[{\"version\":42}]`. Without this block any result passes, even one with no rows. "+
		"Numbers, JSON columns, PostgreSQL's booleans and NULL keep their types, and everything else is a string. "+
		"A Redis reply is one row with the column `value`, or no row if it is nil. "+
		"The replies of `INFO`, `CLUSTER INFO`, `HGETALL` and `CONFIG GET` have a column for each field.", match.Read)
	if query.Absent() {
		args.Forbid("without a query", result)
	}
	check.result = result.Value

	switch {
	case !choice.Given():
		return engine.Spec{Targets: targets}
	case check.engine.Name == dbclient.Redis.Name:
		if _, err := strconv.ParseUint(name.Value, 10, 31); name.Given() && err != nil {
			name.Reject("must be a number for Redis.")
		}
	case username.Absent():
		username.Reject("is required, except for Redis.")
	}
	if parsed := args.Parse(query, check.engine.ParseQuery); parsed.Given() {
		check.query = &parsed.Value
	}
	return engine.Spec{Label: targets.Label(check.engine.Name), Targets: targets, NewProbe: check.newProbe}
}

func readDatabaseTLS(b *args.Block, password args.Arg[string]) *tlsclient.Config {
	plaintext := b.Bool("plaintext", "Connects without TLS, like `sslmode=disable`. By default the check requires TLS and verifies the server, "+
		"and never falls back. To send a password over TLS to a server that is not verified, set both this and `tls { insecure = true }`.").
		Default(false)
	security := args.One(b, "tls", tlsclient.BlockDoc, func(b *args.Block) tlsclient.Config {
		client, insecure := tlsclient.ReadLax(b)
		switch {
		case insecure.Value && password.Given() && plaintext.Known() && !plaintext.Value:
			insecure.Reject("would send the password to whoever answers. " +
				"Give the server's authority as ca_cert_pem or, to accept that, set plaintext = true as well.")
		case insecure.Known() && !insecure.Value && plaintext.Value:
			plaintext.Reject("cannot be used with a tls block that verifies the server. Remove one of them.")
		}
		return client
	})
	if plaintext.Value && security.Absent() {
		return nil
	}
	return &security.Value
}

const loginSubject = "login"

func (c databaseCheck) newProbe(*engine.Run, connection.Target) engine.Probe {
	var backoff pace.Backoff
	return pace.Confirm(func(ctx context.Context, at engine.Site) verdict.Attempt {
		attempt, err := c.visit(ctx, at)
		backoff.Apply(&attempt, c.countsAgainstUs(err))
		return attempt
	}, pace.Repeats)
}

// countsAgainstUs is true of a handshake that we broke off: MySQL bans a client after 100 in a row, and a port of another kind may too.
func (c databaseCheck) countsAgainstUs(err error) bool {
	brokeOff := err != nil && (tlsclient.IsFailure(err) || errors.Is(err, dbclient.ErrNoTLS))
	return errors.Is(err, dbclient.ErrProtocol) || brokeOff && c.engine.Name == dbclient.MySQL.Name
}

// visit also returns the error, if any, that the attempt explains.
func (c databaseCheck) visit(ctx context.Context, at engine.Site) (verdict.Attempt, error) {
	conn, err := at.Machine.Dial(ctx, "tcp", at.Address)
	if err != nil {
		return transport.DialFailure(err), err
	}
	defer func() { _ = conn.Close() }()
	login := c.login
	if c.tls != nil {
		login.TLS = c.tls.For(at.Address.Host)
	}
	rows, err := c.engine.Visit(ctx, conn, login, c.query)
	if err != nil {
		if c.tls != nil {
			err = c.tls.Explain(at.Address.Host, err)
		}
		return c.explain(ctx, err), err
	}
	attempt := verdict.Attempt{Findings: []verdict.Finding{{Subject: loginSubject, Outcome: verdict.Holds}}}
	if rows != nil {
		attempt.Observe("row_count", args.IntValue(rows.Count))
		c.result.JudgeOutput(&attempt, verdict.Output{Name: "result", Text: rows.JSON()})
	}
	return attempt, nil
}

func (c databaseCheck) explain(ctx context.Context, err error) verdict.Attempt {
	var attempt verdict.Attempt
	refusal, refused := errors.AsType[*dbclient.RefusalError](err)
	_, inHandshake := errors.AsType[*dbclient.HandshakeError](err)
	_, inQuery := errors.AsType[*dbclient.QueryError](err)
	switch {
	case refused && inQuery:
		attempt.Add(verdict.Judge("query", false, "a result", refusal.Text).WithHint(refusal.Hint))
		attempt.Final = refusal.Final
	case inQuery:
		return verdict.Aborted("query", transport.Plain(ctx, err))
	case refused:
		attempt.Add(verdict.Judge(loginSubject, false, "accepted", refusal.Text))
		attempt.Denied = refusal.Denied
		if refusal.Denied && c.login.Password == "" {
			attempt.Findings[0].Hint = "No password was given. If the account has one, set password."
		}
	case errors.Is(err, dbclient.ErrNoTLS):
		attempt.Add(verdict.Failed(tlsclient.Subject, err).
			WithHint("No credentials were sent. Turn TLS on at the server, or set plaintext = true."))
	case inHandshake:
		attempt = tlsclient.WithPlaintextHint(tlsclient.ConnectionFailure(ctx, err), err)
	default:
		attempt = tlsclient.ConnectionFailure(ctx, err)
		if c.tls == nil && transport.IsHangUp(err) {
			attempt.Findings[0].Hint = tlsclient.ExpectsTLSHint
		}
	}
	return attempt
}

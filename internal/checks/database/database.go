// Package database is validate_database.
package database

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/database/dbclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_database.
var Kind = engine.Kind{
	Name: "database",
	Doc: "Logs in to PostgreSQL, MySQL, MariaDB or Redis until that succeeds, and an optional query gives the right result. " +
		"Nothing is taken from `PG*` variables, `~/.pgpass` or `~/.my.cnf`, and no local file is ever sent.",
	Observed: []*args.Field{{Name: "row_count", Type: args.Number, Doc: "How many rows the query gave."}, engine.Output("result", "The query's rows, as JSON.")},
	Read:     read,
}

// loginPause follows an attempt that a server may hold against us: accounts get
// locked, and MySQL bans a client after 100 broken handshakes in a row.
const loginPause = 5 * time.Second

type databaseCheck struct {
	engine dbclient.Engine
	login  dbclient.Login
	tls    *tlsclient.Config // Nil for none.
	query  *dbclient.Query   // Nil for none.
	result *match.Matcher
}

func read(s engine.Config) engine.Spec {
	engines := map[string]dbclient.Engine{"postgres": dbclient.Postgres, "mysql": dbclient.MySQL, "redis": dbclient.Redis}
	choice := s.Choice("engine", "`mysql` serves for MariaDB too, and `redis` for Valkey.", "postgres", "mysql", "redis").Required()
	check := databaseCheck{engine: engines[choice.Or("postgres")]}
	port := s.Port("port", "The port, for hosts that do not give their own. Defaults to the engine's: 5432, 3306 or 6379.")
	port.Value = port.Or(check.engine.Port)
	targets := s.ReadDialTargets(port)

	username := s.Word("username", "Required, except for Redis, whose `default` user is the default.").Check(args.HasNoNUL)
	password := s.Password("password", "The user's password. By default there is none. After a refused login, the next attempt waits up to 5 seconds.")
	name := s.Word("database", "The database to use; for Redis, its number. Defaults to the user's name for PostgreSQL, none for MySQL, and 0 for Redis.").Check(args.HasNoNUL)
	check.login = dbclient.Login{Username: username.Value, Password: password.Value, Database: name.Value}
	check.tls = readDatabaseTLS(s.Block, password)

	query := s.String("query", "For SQL, one statement that begins with `SELECT`, `WITH`, `SHOW`, `EXPLAIN`, `DESCRIBE`, `VALUES` or `TABLE`. It runs in a read-only transaction that is never committed. "+
		"A function that it calls can still act outside that transaction, so use an account with few rights. "+
		"For Redis, one command, quoted as for `redis-cli`, from these: `"+strings.Join(dbclient.RedisCommands, "`, `")+"`. By default the check makes only a trivial request.").Check(args.HasNoNUL)
	result := args.One(s.Block, "result", "Assertions on the query's rows, as a JSON array of objects such as `[{\"version\":42}]`. Without it, any result passes, even no rows. "+
		"Numbers, JSON columns, PostgreSQL's booleans and NULL keep their types; all else is a string. "+
		"A Redis reply is one row: the fields of `INFO`, `CLUSTER INFO`, `HGETALL` and `CONFIG GET`, or else one column, `value`. A nil reply is no row.", match.Read)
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
	return engine.Spec{Label: targets.Label(check.engine.Name), Targets: targets, NewProbe: engine.Stateless(check.run)}
}

func readDatabaseTLS(b *args.Block, password args.Arg[string]) *tlsclient.Config {
	plaintext := b.Bool("plaintext", "Lets the login go out without verified TLS: with no TLS at all or, beside `tls { insecure = true }`, to a server that is not verified. "+
		"The check never falls back from one to the other.").Default(false)
	security := args.One(b, "tls", tlsclient.BlockDoc, func(b *args.Block) tlsclient.Config {
		client, insecure := tlsclient.ReadLax(b)
		switch {
		case insecure.Value && password.Given() && plaintext.Known() && !plaintext.Value:
			insecure.Reject("would send the password to whoever answers. Give the server's authority as ca_cert_pem or, to accept that, set plaintext = true as well.")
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

func (c databaseCheck) run(ctx context.Context, at engine.Site) verdict.Attempt {
	conn, err := at.Machine.Dial(ctx, "tcp", at.Address)
	if err != nil {
		return transport.DialFailure(err)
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
		return c.explain(ctx, err)
	}
	attempt := verdict.Attempt{Findings: []verdict.Finding{{Subject: loginSubject, Outcome: verdict.Holds}}}
	if rows != nil {
		attempt.Observe("row_count", args.IntValue(rows.Count))
		c.result.JudgeOutput(&attempt, verdict.Output{Name: "result", Text: rows.JSON()})
	}
	return attempt
}

func (c databaseCheck) explain(ctx context.Context, err error) verdict.Attempt {
	var attempt verdict.Attempt
	refusal, refused := errors.AsType[*dbclient.RefusalError](err)
	_, inHandshake := errors.AsType[*dbclient.HandshakeError](err)
	_, inQuery := errors.AsType[*dbclient.QueryError](err)
	switch {
	case refused && inQuery:
		attempt.Add(verdict.Judge("query", false, "a result", refusal.Text))
	case inQuery:
		return verdict.Aborted("query", transport.Plain(ctx, err))
	case refused:
		attempt.Add(verdict.Judge(loginSubject, false, "accepted", refusal.Text))
		if refusal.Denied && c.login.Password == "" {
			attempt.Findings[0].Hint = "No password was given. If the account has one, set password."
		}
	case errors.Is(err, dbclient.ErrNoTLS):
		attempt.Add(verdict.Failed(tlsclient.Subject, err).WithHint("No credentials were sent. Turn TLS on at the server, or set plaintext = true."))
	case inHandshake:
		attempt = tlsclient.WithPlaintextHint(tlsclient.ConnectionFailure(ctx, err), err)
	default:
		attempt = tlsclient.ConnectionFailure(ctx, err)
		if c.tls == nil && transport.IsHangUp(err) {
			attempt.Findings[0].Hint = tlsclient.ExpectsTLSHint
		}
	}
	if refused && refusal.Denied || c.engine.Name == dbclient.MySQL.Name && (tlsclient.IsFailure(err) || errors.Is(err, dbclient.ErrNoTLS)) {
		attempt.RetryAfter = loginPause
	}
	return attempt
}

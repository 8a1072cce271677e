package dbclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// pgx takes only settings that it has parsed itself, and always mixes in the PG*
// variables. They are hidden from it here, before anything else runs, and put
// back, since commands that run on this machine inherit them.
var postgresDefaults, errPostgresDefaults = func() (*pgconn.Config, error) {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(strings.ToUpper(name), "PG") {
			_ = os.Unsetenv(name)
			defer func() { _ = os.Setenv(name, value) }()
		}
	}
	// With these given, it reads neither ~/.pgpass nor ~/.postgresql.
	return pgconn.ParseConfig("host=wire user=none password=none sslmode=disable sslrootcert='' sslcert='' sslkey=''")
}()

type postgresSession struct {
	conn *pgconn.PgConn
	wire *postgresWire
}

// postgresWire lets each run of a query read as much as one connection may.
type postgresWire struct {
	net.Conn
	limited atomic.Pointer[transport.SingleConn]
}

func (w *postgresWire) Read(p []byte) (int, error) { return w.limited.Load().Read(p) }

func (w *postgresWire) renewLimit() { w.limited.Store(transport.NewSingleConn(w.Conn)) }

func logInToPostgres(ctx context.Context, server *transport.SingleConn, login Login) (session, error) {
	if errPostgresDefaults != nil {
		return nil, errPostgresDefaults
	}
	config := postgresDefaults.Copy()
	config.User, config.Password, config.Database, config.TLSConfig = login.Username, login.Password, login.Database, login.TLS
	wire := &postgresWire{Conn: server.Conn}
	wire.renewLimit()
	config.MaxProtocolMessageBodyLen = match.MaxText
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		_, err := server.Dial(ctx, network, address) // It refuses a second time.
		return wire, err
	}
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	config.RuntimeParams = map[string]string{"application_name": "terraform-provider-validate", "client_encoding": "UTF8"}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if _, wild := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); wild {
		return nil, ErrProtocol // No login takes a message of that length.
	}
	if err != nil {
		return nil, postgresError(err)
	}
	return postgresSession{conn, wire}, nil
}

func (s postgresSession) close(ctx context.Context) { _ = s.conn.Close(ctx) }

func (s postgresSession) ping(ctx context.Context) error {
	statement := "SELECT 1"
	if strings.HasSuffix(s.conn.ParameterStatus("server_version"), "/bouncer") { // PgBouncer's console has only SHOW.
		statement = "SHOW VERSION"
	}
	return postgresError(s.conn.Exec(ctx, statement).Close())
}

// query runs a query twice. Under our guards it would see them as the server's settings, even from within a view
// or a function, and a primary would pass for a replica. So that run only shows that it ends and writes nothing.
func (s postgresSession) query(ctx context.Context, query Query, rows *Rows) error {
	if query.show != "" { // It cannot write, and PgBouncer's console takes it in no other way.
		return readResult(s.conn.Exec(ctx, query.show), 0, rows)
	}
	limit := fmt.Sprint("SET LOCAL statement_timeout = ", serverTimeLimit(ctx).Milliseconds())
	// After its first SELECT, a transaction cannot be made writable.
	if err := s.runAndRollBack(ctx, &Rows{}, "BEGIN READ ONLY", limit, "SELECT 1", query.sql); err != nil {
		return err
	}
	s.wire.renewLimit()
	return s.runAndRollBack(ctx, rows, "BEGIN", query.sql)
}

// runAndRollBack reads the rows of the last statement. All go in one batch, so that a pooler never sees an
// open transaction, which PgBouncer's statement mode forbids. Each item of a batch can be only one statement.
func (s postgresSession) runAndRollBack(ctx context.Context, rows *Rows, statements ...string) error {
	var batch pgconn.Batch
	for _, statement := range append(statements, "ROLLBACK") {
		batch.ExecParams(statement, nil, nil, nil, nil)
	}
	return readResult(s.conn.ExecBatch(ctx, &batch), len(statements)-1, rows)
}

// readResult reads the rows of one of several results, and fails if any of them does.
func readResult(results *pgconn.MultiResultReader, wanted int, rows *Rows) error {
	count := 0
	for ; results.NextResult(); count++ {
		result := results.ResultReader()
		if count == wanted {
			if err := readRows(result, rows); err != nil {
				return err
			}
		}
		if _, err := result.Close(); err != nil {
			return postgresError(err)
		}
	}
	if err := results.Close(); err != nil || count > wanted {
		return postgresError(err)
	}
	return ErrProtocol
}

func readRows(result *pgconn.ResultReader, rows *Rows) error {
	fields := result.FieldDescriptions()
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	if err := rows.setColumns(names); err != nil {
		return err
	}
	for result.NextRow() {
		if len(result.Values()) != len(fields) {
			return ErrProtocol
		}
		values := make([]json.RawMessage, len(fields))
		for i, text := range result.Values() {
			values[i] = postgresValue(fields[i].DataTypeOID, text)
		}
		if err := rows.add(values); err != nil {
			return err
		}
	}
	return nil
}

func postgresValue(dataType uint32, text []byte) json.RawMessage {
	if text == nil {
		return jsonNull
	}
	switch dataType {
	case pgtype.BoolOID:
		return jsonLiteral(fmt.Sprint(string(text) == "t"))
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID, pgtype.JSONOID,
		pgtype.JSONBOID:
		return jsonLiteral(string(text))
	}
	return jsonString(string(text))
}

func postgresRefusal(said *pgconn.PgError) *RefusalError {
	const syntax, readOnly, authorizationClass = "42601", "25006", "28"
	refusal := &RefusalError{
		Text: fmt.Sprintf("%s (%s)", said.Message, said.Code),
		// PgBouncer has one code for everything.
		Denied: strings.HasPrefix(said.Code, authorizationClass) || strings.Contains(said.Message, "authentication failed"),
	}
	switch {
	case said.Code == syntax && said.Position > 0:
		return syntaxError(fmt.Sprint(" at character ", said.Position))
	case said.Code == syntax:
		refusal.Final = said.Where == "" // One within a function may be mended by a migration.
	case said.Code == readOnly:
		refusal.Final, refusal.Hint = true, writesHint
	case strings.Contains(said.Message, "not allowed in statement pooling mode"):
		refusal.Text = "an error, which PgBouncer withholds in statement mode"
		refusal.Hint = "Run the query with psql to see why it fails."
	}
	return refusal
}

func postgresError(err error) error {
	if said, ok := errors.AsType[*pgconn.PgError](err); ok {
		return postgresRefusal(said)
	}
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return transport.ErrFlood
	}
	if _, ok := errors.AsType[*pgconn.ConnectError](err); !ok {
		return err
	}
	if strings.HasSuffix(err.Error(), "server refused TLS connection") { // pgx does not export this one.
		return ErrNoTLS
	}
	// The outer layers name the user, the database and an address that was never dialled.
	if attempts, ok := errors.Unwrap(err).(interface{ Unwrap() []error }); ok && errors.Unwrap(attempts.Unwrap()[0]) != nil {
		return errors.Unwrap(attempts.Unwrap()[0])
	}
	return err
}

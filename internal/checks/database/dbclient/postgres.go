package dbclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// pgx takes only settings that it has parsed itself, and always mixes in the PG*
// variables. They are hidden from it here, before anything else runs, and put
// back, since commands that run on this machine args.Inherit them.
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

type postgresSession struct{ conn *pgconn.PgConn }

func logInToPostgres(ctx context.Context, wire *transport.SingleConn, login Login) (session, error) {
	if errPostgresDefaults != nil {
		return nil, errPostgresDefaults
	}
	config := postgresDefaults.Copy()
	config.User, config.Password, config.Database, config.TLSConfig = login.Username, login.Password, login.Database, login.TLS
	config.DialFunc, config.MaxProtocolMessageBodyLen = wire.Dial, match.MaxText
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	config.RuntimeParams = map[string]string{"application_name": "terraform-provider-validate", "client_encoding": "UTF8"}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if _, wild := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); wild {
		return nil, errProtocol // No login takes a message of that length.
	}
	if err != nil {
		return nil, postgresError(err)
	}
	return postgresSession{conn}, nil
}

func (s postgresSession) close(ctx context.Context) { _ = s.conn.Close(ctx) }

func (s postgresSession) ping(ctx context.Context) error {
	return postgresError(s.conn.Exec(ctx, "SELECT 1").Close())
}

func (s postgresSession) query(ctx context.Context, query Query, rows *Rows) error {
	// After its first SELECT, a transaction cannot be made writable. It is never committed.
	begin := fmt.Sprintf("BEGIN READ ONLY; SET LOCAL statement_timeout = %d; SELECT 1", serverTimeLimit(ctx).Milliseconds())
	if err := s.conn.Exec(ctx, begin).Close(); err != nil {
		return postgresError(err)
	}
	// Unlike Exec, this takes one statement only.
	result := s.conn.ExecParams(ctx, query.sql, nil, nil, nil, nil)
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
			return errProtocol
		}
		values := make([]json.RawMessage, len(fields))
		for i, text := range result.Values() {
			values[i] = postgresValue(fields[i].DataTypeOID, text)
		}
		if err := rows.add(values); err != nil {
			return err
		}
	}
	if _, err := result.Close(); err != nil {
		return postgresError(err)
	}
	// A pooler throws away a server connection that is left in a transaction.
	return postgresError(s.conn.Exec(ctx, "ROLLBACK").Close())
}

func postgresValue(dataType uint32, text []byte) json.RawMessage {
	if text == nil {
		return jsonNull
	}
	switch dataType {
	case pgtype.BoolOID:
		return jsonLiteral(fmt.Sprint(string(text) == "t"))
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID, pgtype.JSONOID, pgtype.JSONBOID:
		return jsonLiteral(string(text))
	}
	return jsonString(string(text))
}

func postgresError(err error) error {
	const syntax, authorizationClass = "42601", "28"
	if said, ok := errors.AsType[*pgconn.PgError](err); ok {
		if said.Code == syntax && said.Position > 0 {
			return syntaxError(fmt.Sprint(" at character ", said.Position))
		}
		return &RefusalError{Text: fmt.Sprintf("%s (%s)", said.Message, said.Code), Denied: strings.HasPrefix(said.Code, authorizationClass)}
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

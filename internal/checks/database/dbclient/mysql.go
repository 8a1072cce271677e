package dbclient

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// mysqlConn is the driver's own connection. database/sql would add a pool, and retries.
type mysqlConn interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
}

type mysqlSession struct {
	conn mysqlConn
	wire *mysqlWire
}

func logInToMySQL(ctx context.Context, server *transport.SingleConn, login Login) (session, error) {
	s := &mysqlSession{wire: &mysqlWire{Conn: server, stream: server, tls: login.TLS}}
	// The defaults allow no local file and no second statement.
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName, config.Logger = login.Username, login.Password, login.Database, &mysql.NopLogger{}
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return s.wire, nil }
	if login.TLS != nil {
		// On a socket, as over TLS, the driver sends the password itself. IAM tokens, LDAP, PAM and caching_sha2_password need that.
		config.Net, config.AllowCleartextPasswords = "unix", true
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, s.explain(err)
	}
	s.wire.loggedIn = true
	var ok bool
	if s.conn, ok = conn.(mysqlConn); !ok {
		return nil, errors.Join(errors.ErrUnsupported, conn.Close())
	}
	return s, nil
}

func (s *mysqlSession) close(context.Context) { _ = s.conn.Close() }

func (s *mysqlSession) ping(ctx context.Context) error { return s.exec(ctx, "SELECT 1") }

func (s *mysqlSession) exec(ctx context.Context, statement string) error {
	_, err := s.conn.ExecContext(ctx, statement, nil)
	return s.explain(err)
}

// seesTimeLimit matches a query that could take our time limit for the server's.
var seesTimeLimit = regexp.MustCompile(`(?i)max_(?:statement|execution)_time|variables`)

func (s *mysqlSession) query(ctx context.Context, query Query, rows *Rows) error {
	if limit := serverTimeLimit(ctx); !seesTimeLimit.MatchString(query.sql) {
		// MariaDB runs the first comment, and MySQL the second.
		const set = "/*M!100101 SET max_statement_time = %.3f */ /*!50708 SET max_execution_time = %d */"
		if err := s.exec(ctx, fmt.Sprintf(set, limit.Seconds(), limit.Milliseconds())); err != nil {
			return err
		}
	}
	guard := "START TRANSACTION READ ONLY"
	if strings.Contains(strings.ToLower(query.sql), "in_transaction") {
		guard = "SET TRANSACTION READ ONLY" // This opens none, but a proxy may not pass it on.
	}
	if err := s.exec(ctx, guard); err != nil {
		return err
	}
	// The result is not closed: that would read all that is left of it, and the connection ends next.
	result, err := s.conn.QueryContext(ctx, query.sql, nil)
	if err != nil {
		return s.explain(err)
	}
	types, typed := result.(driver.RowsColumnTypeDatabaseTypeName)
	if !typed || len(result.Columns()) == 0 {
		return &RefusalError{Text: "a statement that gives no result"}
	}
	if err := rows.setColumns(result.Columns()); err != nil {
		return err
	}
	row := make([]driver.Value, len(result.Columns()))
	for {
		if err := result.Next(row); err == io.EOF { //nolint:errorlint // Only the bare value is the end of the rows.
			return nil
		} else if err != nil {
			return s.explain(err)
		}
		values := make([]json.RawMessage, len(row))
		for i, value := range row {
			values[i] = mysqlValue(types.ColumnTypeDatabaseTypeName(i), value)
		}
		if err := rows.add(values); err != nil {
			return err
		}
	}
}

func mysqlValue(dataType string, value driver.Value) json.RawMessage {
	text, isText := value.([]byte)
	switch {
	case value == nil:
		return jsonNull
	case !isText:
		return jsonLiteral(fmt.Sprint(value))
	case dataType == "DECIMAL" || dataType == "JSON" || strings.HasSuffix(dataType, "BIGINT"):
		return jsonLiteral(string(text))
	}
	return jsonString(string(text))
}

var mysqlLine = regexp.MustCompile(` at line \d+$`)

func mysqlRefusal(number uint16, message string) *RefusalError {
	const syntax, readOnly = 1064, 1792
	denials := []uint16{1044, 1045, 1129, 1130, 1698, 3118, 3955, 4150, 4151} // Of the password, the database, the host or the account.
	refusal := &RefusalError{Text: fmt.Sprintf("%s (%d)", message, number), Denied: slices.Contains(denials, number)}
	switch number {
	case syntax:
		return syntaxError(mysqlLine.FindString(message))
	case readOnly:
		refusal.Final, refusal.Hint = true, writesHint
	}
	return refusal
}

func (s *mysqlSession) explain(err error) error {
	said, refused := errors.AsType[*mysql.MySQLError](err)
	switch {
	case err == nil:
	case refused:
		return mysqlRefusal(said.Number, said.Message)
	case s.wire.failure != nil:
		return s.wire.failure
	case errors.Is(err, mysql.ErrCleartextPassword):
		return &RefusalError{Text: "a request for the bare password, which is sent only over TLS", Denied: true}
	case errors.Is(err, mysql.ErrMalformPkt), errors.Is(err, mysql.ErrPktSync), errors.Is(err, mysql.ErrPktSyncMul):
		return ErrProtocol
	case strings.HasSuffix(err.Error(), "is not registered"): // The driver does not export this one.
		return errors.New("the server asked for a local file, which is never sent")
	}
	return err
}

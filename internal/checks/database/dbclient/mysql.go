package dbclient

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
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
	// cause is the first error that the driver logged, since all that it returns is "invalid connection".
	cause chan error
}

// Print is the driver's logger.
func (s *mysqlSession) Print(values ...any) {
	for _, value := range values {
		if err, ok := value.(error); ok {
			select {
			case s.cause <- err:
			default:
			}
		}
	}
}

func logInToMySQL(ctx context.Context, wire *transport.SingleConn, login Login) (session, error) {
	s := &mysqlSession{cause: make(chan error, 1)}
	// The defaults allow no local file, no second statement and no fallback from TLS.
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName, config.TLS = login.Username, login.Password, login.Database, login.TLS
	config.DialFunc, config.Logger = wire.Dial, s
	// IAM tokens, LDAP and PAM need the password itself, which only a verified server may ask for.
	config.AllowCleartextPasswords = login.TLS != nil && !login.TLS.InsecureSkipVerify
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, s.explain(err)
	}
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

func (s *mysqlSession) query(ctx context.Context, query Query, rows *Rows) error {
	limit := serverTimeLimit(ctx)
	for _, statement := range []string{
		// MariaDB runs the first comment, and MySQL the second.
		fmt.Sprintf("/*M!100101 SET max_statement_time = %.3f */ /*!50708 SET max_execution_time = %d */", limit.Seconds(), limit.Milliseconds()),
		"START TRANSACTION READ ONLY",
	} {
		if err := s.exec(ctx, statement); err != nil {
			return err
		}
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

func (s *mysqlSession) explain(err error) error {
	const accessDenied, syntax = 1045, 1064
	said, refused := errors.AsType[*mysql.MySQLError](err)
	switch {
	case refused && said.Number == syntax:
		return syntaxError(mysqlLine.FindString(said.Message))
	case refused:
		return &RefusalError{Text: fmt.Sprintf("%s (%d)", said.Message, said.Number), Denied: said.Number == accessDenied}
	case errors.Is(err, mysql.ErrNoTLS):
		return ErrNoTLS
	case errors.Is(err, mysql.ErrCleartextPassword):
		return &RefusalError{Text: "a request for the bare password, which is sent only over verified TLS", Denied: true}
	case errors.Is(err, mysql.ErrMalformPkt), errors.Is(err, mysql.ErrPktSync), errors.Is(err, mysql.ErrPktSyncMul):
		return errProtocol
	case errors.Is(err, mysql.ErrInvalidConn), errors.Is(err, driver.ErrBadConn):
		select {
		case cause := <-s.cause:
			return cause
		default:
		}
	case err != nil && strings.HasSuffix(err.Error(), "is not registered"): // The driver does not export this one.
		return errors.New("the server asked for a local file, which is never sent")
	}
	return err
}

package dbclient

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
)

// recording is a server that sends fixed bytes, whatever it is told.
type recording struct {
	net.Conn
	replies io.Reader
	heard   bytes.Buffer
}

func (r *recording) Read(p []byte) (int, error)  { return r.replies.Read(p) }
func (r *recording) Write(p []byte) (int, error) { return r.heard.Write(p) }
func (*recording) Close() error                  { return nil }
func (*recording) SetDeadline(time.Time) error   { return nil }

// visit returns the rows of a query, or else the error's text, and all that the server was sent.
func visit(t *testing.T, engine Engine, text, replies string) (result, heard string, err error) {
	t.Helper()
	query, err := engine.ParseQuery(text)
	if err != nil {
		t.Fatal(err)
	}
	server := &recording{replies: strings.NewReader(replies)}
	rows, err := engine.Visit(context.WithoutCancel(t.Context()), server, Login{Username: "app", Password: "pw"}, &query)
	if err != nil {
		return err.Error(), server.heard.String(), err
	}
	return rows.JSON(), server.heard.String(), nil
}

// class says what the gate is told of an error.
func class(err error) string {
	switch refusal, refused := errors.AsType[*RefusalError](err); {
	case refused && refusal.Denied:
		return "denied"
	case refused && refusal.Final:
		return "final"
	}
	return ""
}

const redisLogin = "+OK\r\n+PONG\r\n"

var redisCases = []struct{ query, replies, want, class string }{
	{"GET a", redisLogin + "$2\r\n\"\n\r\n", `[{"value":"\"\n"}]`, ""},
	{"GET a", redisLogin + "$-1\r\n", `[]`, ""},
	{"ROLE", redisLogin + "*3\r\n+master\r\n:7\r\n*0\r\n", `[{"value":["master",7,[]]}]`, ""},
	{"INFO", redisLogin + "$24\r\n# S\r\nv:7.0.1\r\nn:2\r\nn:3\r\n\r\n", `[{"v":"7.0.1","n":2}]`, ""},
	{"HGETALL h", redisLogin + "*2\r\n+a\r\n+1\r\n", `[{"a":"1"}]`, ""},
	{"HGETALL h", redisLogin + "*1\r\n+a\r\n", ErrProtocol.Error(), ""},
	{"GET a", redisLogin + "$5\r\nab", "unexpected EOF", ""},
	{"GET a", redisLogin + "$1\r\nabcd\r\n", ErrProtocol.Error(), ""},
	{"GET", redisLogin + "-ERR wrong number of arguments\r\n", "ERR wrong number of arguments", "final"},
	{"GET a", "-WRONGPASS no\r\n", "WRONGPASS no", "denied"},
	{"GET a", "+OK\r\n-LOADING wait\r\n", "LOADING wait", ""},
}

func TestRedisReplies(t *testing.T) {
	for _, c := range redisCases {
		if got, _, err := visit(t, Redis, c.query, c.replies); got != c.want || class(err) != c.class {
			t.Errorf("%q: got %s (%s), want %s (%s)", c.replies, got, class(err), c.want, c.class)
		}
	}
}

func FuzzRESP(f *testing.F) {
	for _, c := range redisCases {
		f.Add(strings.TrimPrefix(c.replies, redisLogin))
	}
	f.Fuzz(func(t *testing.T, reply string) {
		if text, err := appendReply(nil, bufio.NewReader(strings.NewReader(reply)), 0); err == nil && !json.Valid(text) {
			t.Errorf("%q is not JSON", text)
		}
		for _, command := range []string{"INFO", "HGETALL h"} {
			if rows, _, err := visit(t, Redis, command, redisLogin+reply); err == nil && !json.Valid([]byte(rows)) {
				t.Errorf("%q is not JSON", rows)
			}
		}
	})
}

// packets frames payloads, and numbers them from first.
func packets(first byte, payloads ...string) (framed string) {
	for i, payload := range payloads {
		framed += string(mysqlPacket(first+byte(i), []byte(payload)))
	}
	return framed
}

const (
	okPayload, okWithMore = "\x00\x00\x00\x02\x00\x00\x00", "\x00\x00\x00\x0a\x00\x00\x00"
	column, end           = "\x03def\x00\x00\x00\x01a\x00\x0c\x2d\x00\x01\x00\x00\x00\xfd\x00\x00\x00\x00\x00", "\xfe\x00\x00\x02\x00"
	trillionColumns       = "\xfe\x00\x00\x00\x00\x00\x01\x00\x00"
)

var (
	mysqlGreeting = packets(0, "\x0a8.0.0\x00\x01\x00\x00\x0012345678\x00\x81\xa2\x2d\x02\x00\x08\x00\x15"+
		strings.Repeat("\x00", 10)+"123456789012\x00mysql_native_password\x00")
	// mysqlReady is all that a server sends before a query's result.
	mysqlReady = mysqlGreeting + packets(2, okPayload) + packets(1, okPayload) + packets(1, okPayload)

	mysqlCases = []struct{ replies, want, class string }{
		{mysqlReady + packets(1, "\x01", column, end, "\x02ab", "\xfb", end), `[{"a":"ab"},{"a":null}]`, ""},
		{mysqlReady + packets(1, "\x01", column, end, "\x02ab"), "EOF", ""},
		{mysqlReady + packets(1, trillionColumns), errTooManyColumns.Error(), ""},
		{mysqlReady + packets(1, "\xfd\xff\xff\xff"), errTooManyColumns.Error(), ""},
		{mysqlReady + packets(1, okWithMore, trillionColumns), errTooManyColumns.Error(), ""},
		{mysqlReady + packets(1, "\xff\x28\x04#42000near 'x' at line 2"), "a syntax error at line 2, or a second statement", "final"},
		{mysqlReady + packets(1, "\xff\x7a\x04#42S02no table"), "no table (1146)", ""},
		{mysqlGreeting + packets(2, "\xff\x15\x04#28000denied"), "denied (1045)", "denied"},
		{packets(0, "\xff\x69\x04blocked"), "blocked (1129)", "denied"},
		{"SSH-2.0-OpenSSH_10.0\r\n", ErrProtocol.Error(), ""},
	}
)

func TestMySQLReplies(t *testing.T) {
	for _, c := range mysqlCases {
		if got, _, err := visit(t, MySQL, "SELECT a", c.replies); got != c.want || class(err) != c.class {
			t.Errorf("%q: got %s (%s), want %s (%s)", c.replies, got, class(err), c.want, c.class)
		}
	}
}

func FuzzMySQL(f *testing.F) {
	for _, c := range mysqlCases {
		replies, loggedIn := strings.CutPrefix(c.replies, mysqlReady)
		f.Add(replies, loggedIn)
	}
	f.Add(packets(1, "\x01", "\xfe\x00\x00\x80\x00\x00\x01\x00\x80"), true) // A length that overflows.
	inDriver := regexp.MustCompile(`\npanic\(.*\n.*\ngithub.com/go-sql-driver/`)
	f.Fuzz(func(t *testing.T, replies string, loggedIn bool) {
		// The engine survives the driver's own panics. What it could not survive is running out of memory.
		defer func() {
			if cause := recover(); cause != nil && !inDriver.Match(debug.Stack()) {
				t.Errorf("%v\n%s", cause, debug.Stack())
			}
		}()
		if loggedIn {
			replies = mysqlReady + replies
		}
		if rows, _, err := visit(t, MySQL, "SELECT a", replies); err == nil && !json.Valid([]byte(rows)) {
			t.Errorf("%q is not JSON", rows)
		}
	})
}

func TestPostgresReplies(t *testing.T) {
	type messages = []pgproto3.BackendMessage
	ready, done := messages{&pgproto3.ReadyForQuery{TxStatus: 'I'}}, messages{&pgproto3.CommandComplete{}}
	login := slices.Concat(messages{&pgproto3.AuthenticationOk{}}, ready)
	row := func(value string) messages {
		fields := []pgproto3.FieldDescription{{Name: []byte("a"), DataTypeOID: pgtype.BoolOID}}
		return messages{&pgproto3.RowDescription{Fields: fields}, &pgproto3.DataRow{Values: [][]byte{[]byte(value)}}, done[0]}
	}
	refusal := func(code string, position int32) messages {
		return messages{&pgproto3.ErrorResponse{Severity: "ERROR", Code: code, Message: "no", Position: position}, ready[0]}
	}
	guarded := slices.Concat(login, done, done, row("t"))
	for _, c := range []struct {
		query       string
		replies     messages
		want, class string
		runs        int
	}{
		{"SELECT a", slices.Concat(guarded, row("t"), done, ready, done, row("f"), done, ready), `[{"a":false}]`, "", 2},
		{"SELECT a", slices.Concat(guarded, refusal("25006", 0)), "no (25006)", "final", 1},
		{"SELECT a", slices.Concat(guarded, refusal("42601", 8)), "a syntax error at character 8, or a second statement", "final", 1},
		{"SELECT a", slices.Concat(guarded, refusal("42P01", 8)), "no (42P01)", "", 1},
		{"SELECT a", slices.Concat(guarded, ready), ErrProtocol.Error(), "", 1},
		{"SHOW a", slices.Concat(login, row("t"), ready), `[{"a":true}]`, "", 1},
		{"SHOW a", refusal("28P01", 0), "no (28P01)", "denied", 0},
	} {
		var replies []byte
		for _, message := range c.replies {
			replies, _ = message.Encode(replies)
		}
		synctest.Test(t, func(t *testing.T) { // On a slow write, the driver would read from another goroutine.
			got, heard, err := visit(t, Postgres, c.query, string(replies))
			if got != c.want || class(err) != c.class || strings.Count(heard, c.query) != c.runs {
				t.Errorf("got %s (%s) after %q, want %s (%s) after %d runs", got, class(err), heard, c.want, c.class, c.runs)
			}
		})
	}
}

func TestOnlyAPlainShowGoesUnguarded(t *testing.T) {
	for text, want := range map[string]string{
		"-- why\nshow pools;": "show pools;", "SHOW app.setting": "SHOW app.setting", "SHOW a; DROP TABLE t": "", "SELECT 1": "", "SHOW a --": "",
	} {
		if query, err := parseSQL(text); err != nil || query.show != want {
			t.Errorf("%q: got %q, %v", text, query.show, err)
		}
	}
}

package dbclient

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// RedisCommands are those that a query may use. Redis has no read-only
// transaction, and these neither write nor block.
var RedisCommands = []string{
	"PING", "ECHO", "INFO", "ROLE", "TIME", "DBSIZE", "LASTSAVE", "CLUSTER INFO", "CLUSTER NODES", "CLUSTER SHARDS", "CONFIG GET",
	"MODULE LIST", "ACL WHOAMI",
	"EXISTS", "TYPE", "TTL", "PTTL", "GET", "MGET", "STRLEN", "GETRANGE", "JSON.GET", "HGET", "HMGET", "HGETALL", "HEXISTS", "HKEYS", "HLEN",
	"LLEN", "LINDEX", "LRANGE", "SCARD", "SISMEMBER", "SMEMBERS", "ZCARD", "ZCOUNT", "ZRANGE", "ZRANK", "ZSCORE",
	"XLEN", "XRANGE", "XPENDING", "XINFO STREAM", "XINFO GROUPS", "XINFO CONSUMERS", "PUBSUB NUMSUB",
}

var redisWord = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\s"']+)(?:[ \t]+|$)`)

func parseRedisCommand(text string) (Query, error) {
	var words []string
	for text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")); text != ""; {
		found := redisWord.FindString(text)
		word, err := unquoteRedisWord(strings.TrimRight(found, " \t"))
		if found == "" || err != nil {
			return Query{}, errors.New("must be one Redis command on one line, with quotes around any whole word that holds a space or a quote")
		}
		words, text = append(words, word), text[len(found):]
	}
	if redisCommandName(words) == "" {
		return Query{}, errors.New("must be a Redis command that only reads: one of " + strings.Join(RedisCommands, ", "))
	}
	return Query{command: words}, nil
}

func unquoteRedisWord(word string) (string, error) {
	switch {
	case strings.HasPrefix(word, `"`):
		return strconv.Unquote(word)
	case strings.HasPrefix(word, "'"):
		return word[1 : len(word)-1], nil
	}
	return word, nil
}

// redisCommandName returns the item of RedisCommands that the words begin with, or "".
func redisCommandName(words []string) string {
	for _, name := range RedisCommands {
		if parts := strings.Fields(name); len(words) >= len(parts) && slices.EqualFunc(parts, words[:len(parts)], strings.EqualFold) {
			return name
		}
	}
	return ""
}

type redisSession struct {
	conn    net.Conn
	replies *bufio.Reader
	// pingDenied is set for a user whom the server lets run other commands, but not PING.
	pingDenied error
}

func logInToRedis(ctx context.Context, wire *transport.SingleConn, login Login) (session, error) {
	s := &redisSession{conn: wire}
	if login.TLS != nil {
		secured := tls.Client(wire, login.TLS)
		if err := secured.HandshakeContext(ctx); err != nil {
			return nil, &HandshakeError{err}
		}
		s.conn = secured
	}
	s.replies = bufio.NewReader(s.conn)

	var steps [][]string
	if login.Username != "" {
		steps = append(steps, []string{"AUTH", login.Username, login.Password})
	} else if login.Password != "" {
		steps = append(steps, []string{"AUTH", login.Password})
	}
	if login.Database != "" {
		steps = append(steps, []string{"SELECT", login.Database})
	}
	for _, step := range steps {
		if err := s.expect(`"OK"`, step...); err != nil {
			return nil, err
		}
	}
	// A server that is still loading accepts logins, and INFO too, but not PING.
	if err := s.expect(`"PONG"`, "PING"); err != nil && strings.HasPrefix(err.Error(), "NOPERM") {
		s.pingDenied = err
	} else if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *redisSession) expect(want string, command ...string) error {
	reply, err := s.call(command)
	if err == nil && string(reply) != want {
		return ErrProtocol
	}
	return err
}

func (s *redisSession) call(command []string) (json.RawMessage, error) {
	if _, err := s.conn.Write(encodeCommand(command)); err != nil {
		return nil, err
	}
	return appendReply(nil, s.replies, 0)
}

func (s *redisSession) close(context.Context) { _ = s.conn.Close() }

func (s *redisSession) ping(context.Context) error { return s.pingDenied }

// query makes one row of a reply, or none if there is no such key.
func (s *redisSession) query(_ context.Context, query Query, rows *Rows) error {
	reply, err := s.call(query.command)
	if err != nil {
		return err
	}
	names, values := []string{"value"}, []json.RawMessage{reply}
	switch redisCommandName(query.command) {
	case "INFO", "CLUSTER INFO":
		names, values, err = infoFields(reply)
	case "HGETALL", "CONFIG GET":
		names, values, err = pairedFields(reply)
	}
	if err != nil || len(names) == 0 || string(reply) == string(jsonNull) {
		return err
	}
	if err := rows.setColumns(names); err != nil {
		return err
	}
	return rows.add(values)
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

func infoFields(reply json.RawMessage) (names []string, values []json.RawMessage, err error) {
	var text string
	if json.Unmarshal(reply, &text) != nil {
		return nil, nil, ErrProtocol
	}
	seen := map[string]bool{}
	for line := range strings.Lines(text) {
		// Of a field that repeats, as "module" does, the first is kept.
		name, value, ok := strings.Cut(strings.TrimRight(line, "\r\n"), ":")
		if !ok || seen[name] || strings.HasPrefix(name, "#") {
			continue
		}
		write := jsonString
		if plainNumber.MatchString(value) {
			write = jsonLiteral
		}
		seen[name], names, values = true, append(names, name), append(values, write(value))
	}
	return names, values, nil
}

func pairedFields(reply json.RawMessage) (names []string, values []json.RawMessage, err error) {
	var items []string
	if json.Unmarshal(reply, &items) != nil || len(items)%2 != 0 {
		return nil, nil, ErrProtocol
	}
	for pair := range slices.Chunk(items, 2) {
		names, values = append(names, pair[0]), append(values, jsonString(pair[1]))
	}
	return names, values, nil
}

func redisRefusal(text string) *RefusalError {
	// The arguments may be a password, cut too short to be recognised.
	text, _, _ = strings.Cut(text, ", with args beginning with")
	begins := func(beginnings ...string) bool {
		return slices.ContainsFunc(beginnings, func(beginning string) bool { return strings.HasPrefix(text, beginning) })
	}
	refusal := &RefusalError{
		Text:   text,
		Denied: begins("WRONGPASS", "NOAUTH", "ERR invalid password"),
		Final:  begins("ERR wrong number of arguments", "ERR syntax error", "CROSSSLOT"),
	}
	if begins("MOVED ", "ASK ") {
		refusal.Hint = "This is a Redis Cluster, and another node holds the key. A check judges the node that it was given, and follows no " +
			"redirection. Set host to the node that the answer names, or list all nodes in hosts with min_passing = 1."
	}
	return refusal
}

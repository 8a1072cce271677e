package dbclient

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// Redis's protocol, RESP2, is read here because its client libraries allocate
// whatever length a server announces, and follow any depth of nesting.

const maxReplyDepth = 32

func encodeCommand(words []string) []byte {
	out := fmt.Appendf(nil, "*%d\r\n", len(words))
	for _, word := range words {
		out = fmt.Appendf(out, "$%d\r\n%s\r\n", len(word), word)
	}
	return out
}

// appendReply reads one reply, and appends it as JSON.
func appendReply(out []byte, from *bufio.Reader, depth int) ([]byte, error) {
	kind, err := from.ReadByte()
	if err != nil {
		return nil, err
	}
	if !strings.ContainsRune("+-:$*", rune(kind)) || depth > maxReplyDepth {
		return nil, ErrProtocol
	}
	line, err := from.ReadString('\n')
	if err != nil {
		return nil, err
	}
	line = strings.TrimSuffix(line, "\r\n")
	switch number, err := strconv.ParseInt(line, 10, 64); {
	case kind == '+':
		return append(out, jsonString(line)...), nil
	case kind == '-':
		return nil, redisRefusal(line)
	case err != nil:
		return nil, ErrProtocol
	case kind == ':':
		return strconv.AppendInt(out, number, 10), nil
	case number < 0:
		return append(out, jsonNull...), nil
	case number > match.MaxText-int64(len(out)):
		return nil, transport.ErrFlood
	case kind == '$':
		text := make([]byte, number+int64(len("\r\n")))
		if _, err := io.ReadFull(from, text); err != nil {
			return nil, err
		}
		if string(text[number:]) != "\r\n" {
			return nil, ErrProtocol
		}
		return append(out, jsonString(string(text[:number]))...), nil
	default:
		return appendArray(out, from, int(number), depth+1)
	}
}

func appendArray(out []byte, from *bufio.Reader, length, depth int) (_ []byte, err error) {
	out = append(out, '[')
	for i := range length {
		if i > 0 {
			out = append(out, ',')
		}
		if out, err = appendReply(out, from, depth); err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

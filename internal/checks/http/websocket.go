package http

import (
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // RFC 6455 prescribes it, and not for security.
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// offerWebSocket adds those headers of the opening handshake that the user has not set.
func offerWebSocket(header http.Header) {
	for name, value := range map[string]string{
		"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13",
		"Sec-WebSocket-Key": base64.StdEncoding.EncodeToString([]byte(rand.Text()[:16])),
	} {
		if header.Get(name) == "" {
			header.Set(name, value)
		}
	}
}

// verifyWebSocket checks a 101 as a browser does, which would refuse the connection otherwise.
func verifyWebSocket(sent, received http.Header) error {
	const guid = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
	digest := sha1.Sum([]byte(sent.Get("Sec-WebSocket-Key") + guid)) //nolint:gosec // As above.
	if strings.EqualFold(received.Get("Upgrade"), "websocket") && strings.Contains(strings.ToLower(received.Get("Connection")), "upgrade") &&
		received.Get("Sec-WebSocket-Accept") == base64.StdEncoding.EncodeToString(digest[:]) {
		return nil
	}
	return &protocolError{verdict.Failed("WebSocket", verdict.Advise("the server answered 101, but not with a valid handshake",
		"It must send Connection: Upgrade, Upgrade: websocket and the right Sec-WebSocket-Accept. A proxy may have dropped one."))}
}

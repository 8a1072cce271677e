package dbclient

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"net"
)

// The first bytes of MySQL's packets, and its capability flags.
const (
	mysqlOK         = 0x00
	mysqlLongNumber = 0xfd // This and the next begin numbers over 65,535.
	mysqlHugeNumber = 0xfe
	mysqlError      = 0xff

	mysqlProtocol41 = 0x0200
	mysqlSSL        = 0x0800
	mysqlSecure     = 0x8000

	mysqlHeaderLength = 4
	// mysqlSSLRequestLength is the part of a login that precedes the user's name. Alone, it asks for TLS.
	mysqlSSLRequestLength = 32
)

var errTooManyColumns = errors.New("the server announced more than 65,535 columns, which no real result has")

// mysqlWire stands between the driver and the server. The driver makes room for as many columns as a result
// announces, and running out of memory cannot be survived. To see that number, mysqlWire has to do the TLS,
// of which the driver knows nothing.
type mysqlWire struct {
	net.Conn // What the driver closes.

	stream io.ReadWriter // Conn, or TLS on it.
	tls    *tls.Config   // Nil for none.
	unread []byte        // At most one packet, so that the driver never reads ahead of what it has asked.

	greeted, answered, loggedIn bool
	// shift is how far the server's sequence numbers are ahead of the driver's, which did not send the request for TLS.
	shift         byte
	expectsResult bool
	// failure is the first error of a read or a write, since all that the driver makes of it is "invalid connection".
	failure error
}

func (w *mysqlWire) fail(err error) error {
	w.failure = cmp.Or(w.failure, err)
	return err
}

func (w *mysqlWire) Read(p []byte) (int, error) {
	if len(w.unread) == 0 {
		sequence, payload, err := w.next()
		if err != nil {
			return 0, w.fail(err)
		}
		w.unread = mysqlPacket(sequence, payload)
	}
	n := copy(p, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

func (w *mysqlWire) next() (sequence byte, payload []byte, err error) {
	if !w.greeted {
		w.greeted = true
		payload, err = readMySQLGreeting(w.stream, w.tls != nil)
		return 0, w.withoutSHA256(payload, "mysql_native_password"), err
	}
	if sequence, payload, err = readMySQLPacket(w.stream, false); err != nil {
		return 0, nil, err
	}
	switch {
	case !w.loggedIn:
		return sequence - w.shift, w.withoutSHA256(payload, "mysql_clear_password"), nil
	case w.expectsResult && (payload[0] == mysqlLongNumber || payload[0] == mysqlHugeNumber):
		return 0, nil, errTooManyColumns
	}
	w.expectsResult = w.expectsResult && payload[0] == mysqlOK // Another result may follow an OK.
	return sequence, payload, nil
}

// withoutSHA256 renames the plugin sha256_password, for which the driver would encrypt the password, while a server
// expects it bare over TLS. A greeting only suggests a plugin, and the server then asks for the account's own.
func (w *mysqlWire) withoutSHA256(payload []byte, other string) []byte {
	if w.tls == nil {
		return payload
	}
	return bytes.Replace(payload, []byte("sha256_password\x00"), []byte(other+"\x00"), 1)
}

// Write is given whole packets.
func (w *mysqlWire) Write(packet []byte) (int, error) {
	n, err := w.write(packet)
	return n, w.fail(err)
}

func (w *mysqlWire) write(packet []byte) (int, error) {
	if w.expectsResult = w.loggedIn; w.loggedIn || w.tls == nil {
		return w.stream.Write(packet)
	}
	packet = bytes.Clone(packet)
	if payload := packet[mysqlHeaderLength:]; !w.answered {
		binary.LittleEndian.PutUint16(payload, binary.LittleEndian.Uint16(payload)|mysqlSSL)
		if _, err := w.stream.Write(mysqlPacket(1, payload[:mysqlSSLRequestLength])); err != nil {
			return 0, err
		}
		w.stream, w.shift, w.answered = tls.Client(w.Conn, w.tls), 1, true
	}
	packet[mysqlHeaderLength-1] += w.shift
	return w.stream.Write(packet)
}

// RequestMySQLTLS reads a server's greeting, and has it expect a TLS handshake next.
func RequestMySQLTLS(conn io.ReadWriter) error {
	if _, err := readMySQLGreeting(conn, true); err != nil {
		return err
	}
	const charsetAt, utf8mb4 = 8, 45
	request := make([]byte, mysqlSSLRequestLength)
	binary.LittleEndian.PutUint32(request, mysqlProtocol41|mysqlSSL|mysqlSecure)
	request[charsetAt] = utf8mb4
	_, err := conn.Write(mysqlPacket(1, request))
	return err
}

func readMySQLGreeting(from io.Reader, needTLS bool) ([]byte, error) {
	_, greeting, err := readMySQLPacket(from, true)
	if err != nil {
		return nil, err
	}
	if greeting[0] == mysqlError && len(greeting) > 3 {
		return nil, mysqlRefusal(binary.LittleEndian.Uint16(greeting[1:]), string(greeting[3:]))
	}
	const flagsAt = 13 // After the server's version come the connection's id and the start of a challenge.
	_, rest, _ := bytes.Cut(greeting, []byte{0})
	switch {
	case len(rest) < flagsAt+2:
		return nil, ErrProtocol
	case needTLS && binary.LittleEndian.Uint16(rest[flagsAt:])&mysqlSSL == 0:
		return nil, ErrNoTLS
	}
	return greeting, nil
}

// readMySQLPacket returns a payload that is not empty.
func readMySQLPacket(from io.Reader, first bool) (sequence byte, payload []byte, err error) {
	var header [mysqlHeaderLength]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return 0, nil, err
	}
	length, sequence := int64(binary.LittleEndian.Uint32(header[:])&0xffffff), header[3]
	if length == 0 || first && sequence != 0 {
		return 0, nil, ErrProtocol
	}
	var body bytes.Buffer
	if _, err := io.CopyN(&body, from, length); err != nil {
		return 0, nil, err
	}
	return sequence, body.Bytes(), nil
}

func mysqlPacket(sequence byte, payload []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))|uint32(sequence)<<24), payload...)
}

package tls

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/database/dbclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// upgrade is how a protocol that begins in the clear goes over to TLS.
type upgrade struct {
	name string
	port int
	// request returns nil once the server awaits a handshake.
	request func(io.ReadWriter) error
}

const mysqlName = "mysql"

var upgrades = []upgrade{
	{"smtp", 25, requestSMTP},
	{"imap", 143, requestIMAP},
	{"ldap", 389, requestLDAP},
	{"postgres", 5432, requestPostgres},
	{mysqlName, 3306, requestMySQL},
}

// maxPrelude bounds what a server may say before TLS.
const maxPrelude = 64 << 10

func (u upgrade) begin(conn io.ReadWriter) error {
	return u.request(struct {
		io.Reader
		io.Writer
	}{io.LimitReader(conn, maxPrelude), conn})
}

var errOtherProtocol = verdict.Advise("the server does not speak the protocol that starttls names",
	"Check starttls and port. For a port that speaks TLS from the start, such as 465, 993 or 636, leave starttls out.")

// declinedError is a server's answer that it will not begin TLS.
type declinedError struct{ answer string }

func (e *declinedError) Error() string { return "the server declined to begin TLS: " + e.answer }

func requestSMTP(conn io.ReadWriter) error {
	replies := textproto.NewReader(bufio.NewReader(conn))
	for _, step := range []struct {
		command string
		want    int
	}{{"", 220}, {"EHLO " + engine.UserAgent + ".invalid", 250}, {"STARTTLS", 220}} {
		if step.command != "" {
			if _, err := io.WriteString(conn, step.command+"\r\n"); err != nil {
				return err
			}
		}
		_, _, err := replies.ReadResponse(step.want)
		if reply, ok := errors.AsType[*textproto.Error](err); ok {
			return &declinedError{verdict.Quote(fmt.Sprint(reply.Code, " ", reply.Msg))}
		} else if _, ok := errors.AsType[textproto.ProtocolError](err); ok {
			return errOtherProtocol
		} else if err != nil {
			return err
		}
	}
	return nil
}

func requestIMAP(conn io.ReadWriter) error {
	replies := textproto.NewReader(bufio.NewReader(conn))
	line, err := replies.ReadLine()
	if err != nil {
		return err
	}
	if !strings.HasPrefix(line, "* ") {
		return errOtherProtocol
	}
	if !strings.HasPrefix(strings.ToUpper(line), "* OK") {
		return &declinedError{verdict.Quote(line)}
	}
	_, err = io.WriteString(conn, "a STARTTLS\r\n")
	for err == nil && strings.HasPrefix(line, "* ") {
		line, err = replies.ReadLine()
	}
	if err == nil && !strings.HasPrefix(strings.ToUpper(line), "A OK") {
		return &declinedError{verdict.Quote(line)}
	}
	return err
}

func requestLDAP(conn io.ReadWriter) error {
	const sequence, integer, extendedResponse, enumerated = 0x30, 0x02, 0x78, 0x0a
	// Message 1 is the extended request whose name is that of StartTLS.
	if _, err := io.WriteString(conn, "\x30\x1d\x02\x01\x01\x77\x18\x80\x161.3.6.1.4.1.1466.20037"); err != nil {
		return err
	}
	message, err := readBER(conn, sequence)
	if err != nil {
		return err
	}
	_, idErr := readBER(message, integer)
	response, err := readBER(message, extendedResponse)
	if idErr != nil || err != nil {
		return errOtherProtocol
	}
	code, err := readBER(response, enumerated)
	if err != nil || code.Len() != 1 {
		return errOtherProtocol
	}
	if number := code.Bytes()[0]; number != 0 {
		return &declinedError{fmt.Sprint("LDAP result code ", number)}
	}
	return nil
}

// readBER returns the content of one element. Active Directory pads its lengths, which encoding/asn1 refuses.
func readBER(from io.Reader, tag byte) (*bytes.Buffer, error) {
	var header [2]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return nil, err
	}
	const longForm, longestLength = 0x80, 4
	if header[0] != tag || header[1] > longForm+longestLength {
		return nil, errOtherProtocol
	}
	length := int64(header[1])
	if length >= longForm {
		digits := make([]byte, length-longForm)
		if _, err := io.ReadFull(from, digits); err != nil {
			return nil, err
		}
		length = 0
		for _, digit := range digits {
			length = length<<8 | int64(digit)
		}
	}
	var content bytes.Buffer
	_, err := io.CopyN(&content, from, length)
	return &content, err
}

func requestPostgres(conn io.ReadWriter) error {
	const sslRequest = "\x00\x00\x00\x08\x04\xd2\x16\x2f"
	if _, err := io.WriteString(conn, sslRequest); err != nil {
		return err
	}
	var answer [1]byte
	switch _, err := io.ReadFull(conn, answer[:]); {
	case err != nil, answer[0] == 'S':
		return err
	case answer[0] == 'N':
		return &declinedError{"ssl is off"}
	}
	return errOtherProtocol
}

func requestMySQL(conn io.ReadWriter) error {
	err := dbclient.RequestMySQLTLS(conn)
	if refusal, ok := errors.AsType[*dbclient.RefusalError](err); ok {
		return &declinedError{verdict.Quote(refusal.Text)}
	}
	switch {
	case errors.Is(err, dbclient.ErrNoTLS):
		return &declinedError{"it has no certificate, or TLS is off"}
	case errors.Is(err, dbclient.ErrProtocol):
		return errOtherProtocol
	}
	return err
}

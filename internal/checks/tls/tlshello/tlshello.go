// Package tlshello asks a server whether it would speak an old version of TLS.
//
// Go's client cannot ask that: it lacks SSL 3.0 and most old cipher suites, so
// a server that has only those would seem to refuse the version.
package tlshello

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/crypto/cryptobyte"
)

// SSL30 is the oldest version that can be offered.
const SSL30 = 0x0300

const (
	recordAlert     = 21
	recordHandshake = 22
	clientHello     = 1
	serverHello     = 2
	levelWarning    = 1
	maxWarnings     = 4

	extensionServerName           = 0
	extensionGroups               = 10
	extensionPointFormats         = 11
	extensionSignatures           = 13
	extensionExtendedMasterSecret = 23
)

// AlertError is a fatal alert from the server.
type AlertError uint8

// The alerts with which servers turn a version down.
const (
	ErrHandshakeFailure     AlertError = 40
	ErrProtocolVersion      AlertError = 70
	ErrInsufficientSecurity AlertError = 71
	ErrInternal             AlertError = 80
)

func (a AlertError) Error() string {
	return "the server sent the alert: " + strings.TrimPrefix(tls.AlertError(a).Error(), "tls: ")
}

// IsRefusal reports whether an error of [Offer] is an alert that turns the version down.
func IsRefusal(err error) bool {
	return errors.Is(err, ErrProtocolVersion) || errors.Is(err, ErrHandshakeFailure) || errors.Is(err, ErrInsufficientSecurity)
}

var errNotTLS = errors.New("the answer is not a TLS handshake")

// Offer begins a handshake of TLS 1.2 or older, and returns the version that
// the server picks. The error is an [AlertError] if the server sent one instead.
func Offer(conn io.ReadWriter, version uint16, serverName string) (uint16, error) {
	if _, err := conn.Write(hello(version, serverName)); err != nil {
		return 0, err
	}
	for range maxWarnings {
		var header [5]byte
		if _, err := io.ReadFull(conn, header[:]); err != nil {
			return 0, err
		}
		if header[0] != recordAlert && header[0] != recordHandshake {
			break
		}
		body := make([]byte, binary.BigEndian.Uint16(header[3:]))
		if _, err := io.ReadFull(conn, body); err != nil {
			return 0, fmt.Errorf("the answer broke off: %w", errNotTLS)
		}
		switch {
		case header[0] == recordHandshake && len(body) >= 6 && body[0] == serverHello:
			return binary.BigEndian.Uint16(body[4:]), nil
		case header[0] == recordHandshake || len(body) != 2:
			return 0, errNotTLS
		case body[0] != levelWarning:
			return 0, AlertError(body[1])
		}
	}
	return 0, errNotTLS
}

func hello(version uint16, serverName string) []byte {
	random := make([]byte, 32)
	_, _ = rand.Read(random) // It never fails.
	var record cryptobyte.Builder
	record.AddUint8(recordHandshake)
	record.AddUint16(min(version, tls.VersionTLS10))
	record.AddUint16LengthPrefixed(func(b *cryptobyte.Builder) {
		b.AddUint8(clientHello)
		b.AddUint24LengthPrefixed(func(b *cryptobyte.Builder) {
			b.AddUint16(version)
			b.AddBytes(random)
			b.AddUint8(0) // No session.
			b.AddUint16LengthPrefixed(numbers(cipherSuites()))
			b.AddBytes([]byte{1, 0}) // No compression.
			b.AddUint16LengthPrefixed(func(b *cryptobyte.Builder) { addExtensions(b, version, serverName) })
		})
	})
	return record.BytesOrPanic()
}

func addExtensions(b *cryptobyte.Builder, version uint16, serverName string) {
	addList := func(extension uint16, list cryptobyte.BuilderContinuation) {
		b.AddUint16(extension)
		b.AddUint16LengthPrefixed(func(b *cryptobyte.Builder) { b.AddUint16LengthPrefixed(list) })
	}
	if _, err := netip.ParseAddr(serverName); err != nil {
		addList(extensionServerName, func(b *cryptobyte.Builder) {
			b.AddUint8(0) // A host name.
			b.AddUint16LengthPrefixed(func(b *cryptobyte.Builder) { b.AddBytes([]byte(strings.TrimSuffix(serverName, "."))) })
		})
	}
	numbers([]uint16{extensionExtendedMasterSecret, 0})(b)
	numbers([]uint16{extensionPointFormats, 2, 0x0100})(b)                                      // Uncompressed alone.
	addList(extensionGroups, numbers(slices.Concat(span(23, 30), span(1, 22), span(256, 260)))) // Curves, then finite fields.
	if version >= tls.VersionTLS12 {
		signatures := span(0x0804, 0x080b) // RSA-PSS and EdDSA.
		for hash := uint16(6); hash >= 1; hash-- {
			signatures = append(signatures, span(hash<<8|1, hash<<8|3)...) // RSA, DSA and ECDSA.
		}
		addList(extensionSignatures, numbers(signatures))
	}
}

// cipherSuites returns the ranges in which suites for TLS 1.2 and older are
// registered. The usual ones come first, since some servers read only so many.
func cipherSuites() []uint16 {
	const secureRenegotiation = 0x00ff
	return slices.Concat(
		[]uint16{secureRenegotiation}, span(0xc001, 0xc032), span(0xcca8, 0xccae), span(0x002f, 0x003d), span(0x009c, 0x009f),
		span(0x0001, 0x002e), span(0x003e, 0x009b), span(0x00a0, 0x00c5), span(0xc033, 0xc0af),
	)
}

func span(first, last uint16) []uint16 {
	var all []uint16
	for n := first; n <= last; n++ {
		all = append(all, n)
	}
	return all
}

func numbers(all []uint16) cryptobyte.BuilderContinuation {
	return func(b *cryptobyte.Builder) {
		for _, n := range all {
			b.AddUint16(n)
		}
	}
}

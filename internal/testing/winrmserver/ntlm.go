package winrmserver

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"golang.org/x/crypto/md4" //nolint:staticcheck // NTLM is built on it.
)

// The types of NTLM's messages, and its flags (MS-NLMP 2.2).
const (
	negotiateMessage    = 1
	challengeMessage    = 2
	authenticateMessage = 3

	flagUnicode     = 0x00000001
	flagNTLM        = 0x00000200
	flagTargetInfo  = 0x00800000
	flagKeyExchange = 0x40000000
	// flagsGranted are given to a client that asks: signing, sealing, extended security, 128 and 56 bits.
	flagsGranted = 0x10 | 0x20 | 0x8000 | 0x00080000 | 0x20000000 | 0x80000000 | flagKeyExchange
)

var le = binary.LittleEndian

// ntlm is the login of one connection.
type ntlm struct {
	nonce    [8]byte
	flags    uint32
	accepted bool
	in, out  direction
}

func isMessage(token []byte, kind uint32) bool {
	return len(token) >= 16 && bytes.HasPrefix(token, le.AppendUint32([]byte("NTLMSSP\x00"), kind))
}

func wide(text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		data = le.AppendUint16(data, unit)
	}
	return data
}

func mac(key []byte, parts ...[]byte) []byte {
	h := hmac.New(md5.New, key)
	h.Write(slices.Concat(parts...))
	return h.Sum(nil)
}

func (n *ntlm) challenge(negotiate []byte) []byte {
	*n = ntlm{flags: le.Uint32(negotiate[12:])&flagsGranted | flagUnicode | flagNTLM | flagTargetInfo}
	_, _ = rand.Read(n.nonce[:])
	// The computer's name, a timestamp, and the end of the list.
	info := slices.Concat([]byte{1, 0, 6, 0}, wide("WIN"), []byte{7, 0, 8, 0}, le.AppendUint64(nil, 134e15), make([]byte, 4))
	const headerSize = 48
	field := func(size int) []byte {
		return le.AppendUint32(le.AppendUint16(le.AppendUint16(nil, uint16(size)), uint16(size)), headerSize)
	}
	return slices.Concat(le.AppendUint32([]byte("NTLMSSP\x00"), challengeMessage), field(0), le.AppendUint32(nil, n.flags),
		n.nonce[:], make([]byte, 8), field(len(info)), info)
}

// verify checks an NTLMv2 response (3.3.2), and derives the keys (3.4.5). The user may be of any domain.
func (n *ntlm) verify(message []byte) bool {
	field := func(at int) []byte { return message[le.Uint32(message[at+4:]):][:le.Uint16(message[at:])] }
	response, domain, user, exchanged := field(20), field(28), field(36), field(52)
	hash := md4.New()
	hash.Write(wide(Password))
	key := mac(hash.Sum(nil), wide(strings.ToUpper(User)), domain)
	if !bytes.EqualFold(user, wide(User)) || len(response) <= 16 || !hmac.Equal(response[:16], mac(key, n.nonce[:], response[16:])) {
		return false
	}
	sessionKey := mac(key, response[:16])
	if n.flags&flagKeyExchange != 0 {
		cipher, _ := rc4.NewCipher(sessionKey)
		cipher.XORKeyStream(sessionKey, exchanged)
	}
	n.in, n.out, n.accepted = newDirection(sessionKey, "client-to-server"), newDirection(sessionKey, "server-to-client"), true
	return true
}

type direction struct {
	cipher     *rc4.Cipher
	signingKey []byte
	sequence   uint32
}

func newDirection(sessionKey []byte, name string) direction {
	derive := func(use string) []byte {
		sum := md5.Sum(fmt.Appendf(slices.Clone(sessionKey), "session key to %s %s key magic constant\x00", name, use))
		return sum[:]
	}
	cipher, _ := rc4.NewCipher(derive("sealing"))
	return direction{cipher: cipher, signingKey: derive("signing")}
}

func (d *direction) crypt(data []byte) []byte {
	out := make([]byte, len(data))
	d.cipher.XORKeyStream(out, data)
	return out
}

// sign must follow the message's own passage through the cipher (3.4.4.2).
func (n *ntlm) sign(d *direction, plain []byte) []byte {
	sequence := le.AppendUint32(nil, d.sequence)
	d.sequence++
	checksum := mac(d.signingKey, sequence, plain)[:8]
	if n.flags&flagKeyExchange != 0 {
		checksum = d.crypt(checksum)
	}
	return slices.Concat([]byte{1, 0, 0, 0}, checksum, sequence)
}

// An encrypted message's frame (MS-WSMV 2.2.9.1). It ends with the length of the signature.
const (
	sealedType  = `multipart/encrypted;protocol="application/HTTP-SPNEGO-session-encrypted";boundary="Encrypted Boundary"`
	sealedStart = "--Encrypted Boundary\r\n\tContent-Type: application/HTTP-SPNEGO-session-encrypted\r\n" +
		"\tOriginalContent: type=" + soapType + ";Length="
	sealedData = "\r\n--Encrypted Boundary\r\n\tContent-Type: application/octet-stream\r\n\x10\x00\x00\x00"
	sealedEnd  = "--Encrypted Boundary--\r\n"
)

func (n *ntlm) seal(plain string) string {
	data := n.out.crypt([]byte(plain))
	return fmt.Sprintf("%s%d%s%s%s%s", sealedStart, len(plain), sealedData, n.sign(&n.out, []byte(plain)), data, sealedEnd)
}

func (n *ntlm) unseal(body []byte) ([]byte, error) {
	_, data, _ := bytes.Cut(bytes.TrimSuffix(body, []byte(sealedEnd)), []byte(sealedData))
	if !n.accepted || len(data) < 16 {
		return nil, errors.New("not an encrypted message")
	}
	plain := n.in.crypt(data[16:])
	if !hmac.Equal(data[:16], n.sign(&n.in, plain)) {
		return nil, errors.New("the signature is wrong")
	}
	return plain, nil
}

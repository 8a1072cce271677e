package usertext

import (
	"slices"
	"strings"
	"unicode"
)

// Words that name a credential, also at the end of a longer word: PGPASSWORD, authtoken.
var credentialEndings = []string{
	"password", "passwd", "passphrase", "passcode", "secret", "token", "credential", "authorization", "cookie",
	"apikey", "accesskey", "secretkey", "privatekey", "authkey", "sessionid", "sessid",
}

// Words that name a credential only on their own: not "bypass" or "author".
var credentialWords = []string{"pass", "pwd", "pw", "auth", "authentication", "bearer", "jwt", "pat", "creds", "otp", "totp", "assertion"}

// Words before "key" or "token" that make it an identifier: Idempotency-Key, next_page_token.
var identifierQualifiers = []string{
	"idempotency", "idempotence", "cache", "surrogate", "partition", "sort", "row", "range", "hash", "shard", "routing", "primary",
	"foreign", "object", "public", "pub", "publishable", "websocket", "host", "project", "page", "next", "continuation", "sync",
}

// Last words that say that the value describes a credential and is not one: PASSWORD_FILE, X-Auth-User.
var descriptionWords = []string{
	"file", "path", "dir", "directory", "sock", "socket", "url", "uri", "endpoint", "host", "port", "domain", "arn", "id", "name",
	"user", "username", "email", "type", "method", "mode", "scheme", "provider", "realm", "version", "algorithm", "length", "size",
	"count", "ttl", "timeout", "expiry", "expires", "enabled", "disabled", "required", "prefix", "header",
}

// SuggestsCredential reports whether a header, field or variable with this name is likely to hold a credential.
// X-Api-Key, accessToken and DB_PASSWORD are; Idempotency-Key, KEYBOARD and PASSWORD_FILE are not.
func SuggestsCredential(name string) bool {
	words := splitWords(name)
	if len(words) == 0 {
		return false
	}
	if pair := strings.Join(words[max(0, len(words)-2):], " "); pair == "secret id" || pair == "session id" {
		return true
	}
	if name == "PWD" || slices.Contains(descriptionWords, words[len(words)-1]) {
		return false
	}
	for i, word := range words {
		word = singular(word)
		if (word == "key" || word == "token") && i > 0 && slices.Contains(identifierQualifiers, words[i-1]) {
			continue
		}
		endsWith := func(ending string) bool { return strings.HasSuffix(word, ending) }
		if word == "key" || slices.Contains(credentialWords, word) || slices.ContainsFunc(credentialEndings, endsWith) {
			return true
		}
	}
	return false
}

func singular(word string) string {
	if word == "secrets" || word == "credentials" || word == "passwords" || word == "cookies" {
		return word[:len(word)-1]
	}
	return word
}

// splitWords returns the words, in lower case, of a name in kebab, snake or camel case.
func splitWords(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
		previous = r
	}
	return strings.Fields(strings.ReplaceAll(spaced.String(), "web socket", "websocket"))
}

const (
	shortestMasked = 6
	longestWord    = 12
)

// Values of headers that say nothing about their sender.
var commonValues = []string{
	"no-cache", "no-store", "max-age=0", "keep-alive", "100-continue", "xmlhttprequest", "utf-8", "iso-8859-1", "en-us", "en-gb",
	"same-origin", "same-site", "cross-site", "no-cors", "*/*",
}

var mediaTypes = []string{"application", "text", "image", "audio", "video", "font", "multipart"}

// WorthMasking reports whether a value that nobody declared secret should still be masked where a server or a command
// echoes it. Short values, single ordinary words and common header values are not: masking "true", "production" or
// "application/json" would hide nothing and garble messages. Declared secrets are masked whatever this says.
func WorthMasking(value string) bool {
	value = strings.TrimSpace(value)
	if len(value) < shortestMasked {
		return false
	}
	items := strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ';' })
	if len(items) > 1 && len(value) > 200 {
		return true
	}
	return slices.ContainsFunc(items, func(item string) bool { return !ordinary(strings.TrimSpace(item)) })
}

// ordinary reports whether one item of a list, such as "gzip" or "q=0.9", is a word or a common value.
func ordinary(item string) bool {
	lower := strings.ToLower(item)
	if slices.Contains(commonValues, strings.TrimPrefix(lower, "charset=")) || strings.HasPrefix(lower, "q=") && len(item) <= len("q=0.001") {
		return true
	}
	if kind, subtype, found := strings.Cut(item, "/"); found && slices.Contains(mediaTypes, strings.ToLower(kind)) {
		return strings.Trim(strings.ToLower(subtype), "abcdefghijklmnopqrstuvwxyz0123456789.+-*") == ""
	}
	if len(item) > longestWord || strings.Trim(lower, "abcdefghijklmnopqrstuvwxyz") != "" {
		return false
	}
	return item == strings.ToUpper(item) || item[1:] == lower[1:]
}

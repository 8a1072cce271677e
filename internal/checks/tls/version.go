package tls

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/tls/tlshello"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func parseTLSVersion(text string) (uint16, error) {
	// Servers spell it "TLSv1.2" or "TLS1_2", and an unquoted 1.0 arrives as "1".
	switch strings.NewReplacer("tls", "", "v", "", " ", "", "_", ".").Replace(strings.ToLower(text)) {
	case "1", "1.0":
		return tls.VersionTLS10, nil
	case "1.1":
		return tls.VersionTLS11, nil
	case "1.2":
		return tls.VersionTLS12, nil
	case "1.3":
		return tls.VersionTLS13, nil
	}
	return 0, errors.New(`must be one of "1.0", "1.1", "1.2", "1.3"`)
}

// judgeVersions judges the version that was agreed, and offers those that must be refused.
func (s *server) judgeVersions(ctx context.Context, agreed uint16) []verdict.Finding {
	least := cmp.Or(s.minVersion, s.client.MinVersion())
	findings := []verdict.Finding{verdict.Judge("version", agreed >= least, tls.VersionName(least)+" or later", tls.VersionName(agreed))}
	if agreed < least {
		return findings
	}
	// The newest comes first, so that a silence on SSL 3.0 leaves time for the rest.
	for version := s.minVersion; version > tlshello.SSL30 && ctx.Err() == nil; version-- {
		findings = append(findings, s.judgeRefusal(ctx, version-1))
	}
	if ctx.Err() != nil && verdict.AllHold(findings) {
		findings = append(findings, verdict.Undecided("version", errors.New("the time ran out before every older version was tried")))
	}
	return findings
}

// offers is how many connections in a row must refuse a version, so that a small pool's servers are all asked.
const offers = 3

// judgeRefusal judges whether the server turns a version down.
//
// Some servers do so by hanging up, and OpenSSL may call it an internal error. A server in trouble does
// the same, and so does a rate limit, so that counts only if a current handshake then still succeeds.
func (s *server) judgeRefusal(ctx context.Context, version uint16) verdict.Finding {
	subject, brokeOff := tls.VersionName(version), false
	for range offers {
		conn, err := s.connect(ctx)
		if err != nil {
			return verdict.Undecided(subject, transport.Plain(ctx, err))
		}
		picked, err := tlshello.Offer(conn, version, s.client.For(s.at.Address.Host).ServerName)
		_ = conn.Close()
		switch {
		case err == nil && picked < s.minVersion:
			return verdict.Judge(subject, false, "refused", "a handshake in "+tls.VersionName(picked))
		case err == nil: // It insists on a newer version.
		case errors.Is(err, tlshello.ErrInternal), transport.IsHangUp(err):
			brokeOff = true
		case !tlshello.IsRefusal(err):
			return verdict.Undecided(subject, transport.Plain(ctx, err))
		}
		if s.upgrade.name == mysqlName && !brokeOff {
			break
		}
	}
	if brokeOff {
		if _, err := s.handshake(ctx); err != nil {
			return verdict.Undecided(subject, fmt.Errorf("the server broke off, but then a current handshake failed too: %w",
				transport.Plain(ctx, err)))
		}
	}
	return verdict.Finding{Subject: subject, Outcome: verdict.Holds}
}

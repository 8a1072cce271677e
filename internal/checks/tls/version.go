package tls

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/tls/tlshello"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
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
func (c tlsCheck) judgeVersions(ctx context.Context, at engine.Site, agreed uint16) []verdict.Finding {
	least := cmp.Or(c.minVersion, c.client.MinVersion())
	findings := []verdict.Finding{verdict.Judge("version", agreed >= least, tls.VersionName(least)+" or later", tls.VersionName(agreed))}
	if agreed < least {
		return findings
	}
	// The newest comes first, so that a silence on SSL 3.0 leaves time for the rest.
	for version := c.minVersion; version > tlshello.SSL30 && ctx.Err() == nil; version-- {
		findings = append(findings, c.judgeRefusal(ctx, at, version-1))
	}
	if ctx.Err() != nil && verdict.AllHold(findings) {
		findings = append(findings, verdict.Undecided("version", errors.New("the time ran out before every older version was tried")))
	}
	return findings
}

// judgeRefusal judges whether the server turns a version down.
//
// Some servers do so by hanging up, and OpenSSL may call it an internal error.
// A server in trouble does the same, so that counts only if it happens twice
// running and a current handshake then still succeeds.
func (c tlsCheck) judgeRefusal(ctx context.Context, at engine.Site, version uint16) verdict.Finding {
	subject := tls.VersionName(version)
	for range 2 {
		picked, err := c.offer(ctx, at, version)
		switch {
		case err == nil:
			return verdict.Judge(subject, picked >= c.minVersion, "refused", "a handshake in "+tls.VersionName(picked))
		case errors.Is(err, tlshello.ErrProtocolVersion), errors.Is(err, tlshello.ErrHandshakeFailure), errors.Is(err, tlshello.ErrInsufficientSecurity):
			return verdict.Finding{Subject: subject, Outcome: verdict.Holds}
		case !errors.Is(err, tlshello.ErrInternal) && !transport.IsHangUp(err):
			return verdict.Undecided(subject, transport.Plain(ctx, err))
		}
	}
	if _, err := c.handshake(ctx, at); err != nil {
		return verdict.Undecided(subject, fmt.Errorf("the server broke off, but then a current handshake failed too: %w", transport.Plain(ctx, err)))
	}
	return verdict.Finding{Subject: subject, Outcome: verdict.Holds}
}

func (c tlsCheck) offer(ctx context.Context, at engine.Site, version uint16) (uint16, error) {
	conn, err := at.Machine.Dial(ctx, "tcp", at.Address)
	if err != nil {
		return 0, err
	}
	defer func() { _ = conn.Close() }()
	return tlshello.Offer(conn, version, c.client.For(at.Address.Host).ServerName)
}

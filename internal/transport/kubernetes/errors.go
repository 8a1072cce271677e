package kubernetes

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// refusalError is an answer other than success.
type refusalError struct {
	code int
	// These are from the Status object that an API server sends.
	Message string
	Details struct{ Name string }
}

func readRefusal(response *http.Response) *refusalError {
	defer response.Body.Close()
	refusal := &refusalError{code: response.StatusCode}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	if json.Unmarshal(body, refusal) != nil { // /readyz lists its checks as text.
		for line := range strings.Lines(string(body)) {
			if failed, ok := strings.CutPrefix(line, "[-]"); ok {
				name, _, _ := strings.Cut(failed, " ")
				refusal.Message += name + " is not ready. "
			}
		}
	}
	return refusal
}

func (r *refusalError) Error() string {
	text := fmt.Sprintf("the API server answered %d %s", r.code, http.StatusText(r.code))
	if r.Message == "" || r.Message == http.StatusText(r.code) {
		return text
	}
	return text + ": " + QuoteMessage(r.Message)
}

func (r *refusalError) advise() *verdict.Advice {
	advice := &verdict.Advice{Err: r}
	switch {
	case r.code == http.StatusUnauthorized:
		advice.Denied, advice.Hint = true, "The cluster does not accept the credentials. A token may have expired: an exec block renews it."
	case r.code == http.StatusForbidden && strings.Contains(r.Message, `"system:anonymous"`):
		advice.Denied, advice.Hint = true, "The cluster saw no credentials. Set token, client_certificate or exec in the cluster block."
	case r.code == http.StatusForbidden:
		advice.Hint = "Grant the check's user what RBAC refused. The Kubernetes guide lists the rights that each check needs."
	}
	return advice
}

func refusedWith(err error, codes ...int) bool {
	refusal, ok := errors.AsType[*refusalError](err)
	for _, code := range codes {
		if ok && refusal.code == code {
			return true
		}
	}
	return false
}

// IsForbidden reports whether the user lacks the right to make a request.
func IsForbidden(err error) bool { return refusedWith(err, http.StatusForbidden) }

// IsNotFound reports whether a list failed because its resource is not served.
func IsNotFound(err error) bool { return refusedWith(err, http.StatusNotFound) }

// IsUnready reports whether [Client.CheckReady] was told that the API server is not ready.
func IsUnready(err error) bool { return refusedWith(err, http.StatusInternalServerError) }

func connectionError(ctx context.Context, err error) error {
	if _, explained := errors.AsType[*verdict.Advice](err); explained && !errors.Is(err, transport.ErrNoSuchName) {
		return transport.Plain(ctx, err)
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return verdict.Advise("the API server's certificate is not trusted: "+strings.TrimPrefix(failure.Err.Error(), "x509: "),
			"Give the cluster's authority as cluster_ca_certificate. To verify another name than the one dialled, set tls_server_name.")
	}
	return fmt.Errorf("the API server cannot be reached: %w", transport.Plain(ctx, err))
}

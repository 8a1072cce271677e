package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authentication "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	pluginTimeout = 2 * time.Minute
	// renewalMargin is how long before its end a credential is renewed, unless it is shorter-lived still.
	renewalMargin = 30 * time.Second
	// minMasked is the shortest value of a plugin's environment that is masked in its error output.
	minMasked = 6
)

// PluginCache runs exec plugins and keeps their credentials. client-go's own runner cannot be
// interrupted, and loses what a plugin says of its failure. The zero value is ready for use.
type PluginCache struct {
	running singleflight.Group
	latest  sync.Map // The *credential for each plugin's settings.
}

type credential struct {
	token, key        string
	certificate       *tls.Certificate
	renewAt           time.Time // Zero if it lasts until it is refused.
	accepted, refused atomic.Bool
}

func (c *credential) usable() bool {
	return !c.refused.Load() && (c.renewAt.IsZero() || time.Now().Before(c.renewAt))
}

// get waits for a credential until ctx ends. The plugin may go on until lifetime ends, so that a
// slow one serves a later attempt.
func (p *PluginCache) get(ctx, lifetime context.Context, config *rest.Config) (*credential, error) {
	key := fmt.Sprintf("%q %q %q %q", config.Host, config.ExecProvider.Command, config.ExecProvider.Args, config.ExecProvider.Env)
	results := p.running.DoChan(key, func() (any, error) {
		stored, _ := p.latest.Load(key)
		if latest, ok := stored.(*credential); ok && latest.usable() {
			return latest, nil
		}
		fresh, err := runPlugin(lifetime, config)
		if err == nil {
			p.latest.Store(key, fresh)
		}
		return fresh, err
	})
	select {
	case result := <-results:
		got, _ := result.Val.(*credential)
		return got, result.Err
	case <-ctx.Done():
		return nil, verdict.Advise("the exec plugin has not given a credential yet", "Run it by hand to see what it waits for. It cannot prompt here.")
	}
}

func runPlugin(ctx context.Context, config *rest.Config) (*credential, error) {
	plugin := config.ExecProvider
	request := authentication.ExecCredential{TypeMeta: metav1.TypeMeta{APIVersion: plugin.APIVersion, Kind: "ExecCredential"}}
	if plugin.ProvideClusterInfo {
		cluster, err := rest.ConfigToExecCluster(config)
		if err != nil {
			return nil, err
		}
		request.Spec.Cluster = &authentication.Cluster{}
		if err := authentication.Convert_clientauthentication_Cluster_To_v1_Cluster(cluster, request.Spec.Cluster, nil); err != nil {
			return nil, err
		}
	}
	info, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, pluginTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, plugin.Command, plugin.Args...)
	cmd.WaitDelay = 200 * time.Millisecond // A helper that it starts may keep its output open.
	cmd.Env = append(os.Environ(), "KUBERNETES_EXEC_INFO="+string(info))
	var masks []string
	for _, variable := range plugin.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
		if value := strings.TrimSpace(variable.Value); len(value) >= minMasked {
			masks = append(masks, value, "$"+variable.Name)
		}
	}
	stdout, err := cmd.Output()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return parseCredential(stdout)
	case ran:
		said := strings.NewReplacer(masks...).Replace(string(bytes.TrimSpace(exit.Stderr)))
		return nil, &verdict.Advice{Err: fmt.Errorf("the exec plugin failed with %w: %s", exit, QuoteMessage(said)), Denied: true}
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return nil, verdict.GiveUp(fmt.Sprintf("the exec plugin %q is not installed", plugin.Command),
			cmp.Or(strings.Join(strings.Fields(plugin.InstallHint), " "), "Install it on the machine that runs Terraform, or give its whole path."))
	}
	return nil, &verdict.Advice{Err: fmt.Errorf("the exec plugin cannot be started: %w", err), Final: ctx.Err() == nil}
}

// parseCredential never quotes the output, which may be a bare token.
func parseCredential(output []byte) (*credential, error) {
	var answer authentication.ExecCredential
	if json.Unmarshal(output, &answer) != nil || answer.Status == nil || answer.Status.Token+answer.Status.ClientKeyData == "" {
		return nil, &verdict.Advice{
			Err:  errors.New("the exec plugin did not print an ExecCredential with a token or a client certificate"),
			Hint: "It must print JSON. For the AWS CLI, add --output json.", Denied: true,
		}
	}
	got := &credential{token: strings.TrimSpace(answer.Status.Token), key: answer.Status.ClientKeyData}
	if expiry := answer.Status.ExpirationTimestamp; expiry != nil {
		got.renewAt = expiry.Add(-min(renewalMargin, time.Until(expiry.Time)/2))
	}
	if got.key != "" {
		pair, err := tls.X509KeyPair([]byte(answer.Status.ClientCertificateData), []byte(got.key))
		if err != nil {
			return nil, verdict.GiveUp("the exec plugin's client certificate and key are not a valid pair", "")
		}
		got.certificate = &pair
	}
	return got, nil
}

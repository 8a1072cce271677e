package connection

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
)

const clusterDoc = "It needs `host`, `config_path` or `in_cluster`: `~/.kube/config` and `KUBECONFIG` are never used by default. " +
	"The API server is dialled through the bastions."

// Cluster is the Kubernetes cluster of a check, and the way to its API server.
type Cluster struct {
	settings kubernetes.Cluster
	sshRoute
}

// ReadCluster reads the cluster of a check that needs one.
func (r Reader) ReadCluster() Cluster { return r.chooseCluster(r.readOwnCluster()) }

func (r Reader) readOwnCluster() args.Arg[kubernetes.Cluster] {
	return args.One(r.Block, "cluster", "The Kubernetes cluster, in place of the provider's whole `cluster` block. "+clusterDoc, clusterReader(true))
}

func (r Reader) chooseCluster(own args.Arg[kubernetes.Cluster]) Cluster {
	chosen := args.Inherit(own, r.defaults.cluster).Value
	if own.Absent() {
		r.needDefaults()
		if r.defaults.Configured && !r.defaults.Incomplete && !chosen.IsSet() {
			r.Reject("No Kubernetes cluster is chosen. Add a cluster block with host, config_path or in_cluster, here or in the provider. " +
				`To use your own kubeconfig, write: cluster { config_path = "~/.kube/config" }`)
		}
	}
	return Cluster{settings: chosen, sshRoute: sshRoute{bastions: r.bastions}}
}

// Targets returns the cluster as a check's one target.
func (c Cluster) Targets() Targets {
	return Targets{List: []Target{{Name: c.settings.Name(), Kind: Implied}}, Known: true, Route: c}
}

// Identity is as in [Route].
func (c Cluster) Identity() string { return c.sshRoute.Identity() + "\n" + c.settings.Name() }

// NewClient returns a client for one run, which the caller must close.
func (c Cluster) NewClient(session *Session) *kubernetes.Client {
	return kubernetes.NewClient(c.settings, kubernetes.Access{
		Connect: func(ctx context.Context) (transport.Machine, error) { return c.Connect(ctx, session, Target{}) },
		Direct:  len(c.bastions) == 0, Conceal: session.Conceal,
	})
}

// clusterReader reads a check's block, which is stored in state, or the provider's, which is not.
func clusterReader(stored bool) func(*args.Block) kubernetes.Cluster {
	return func(b *args.Block) kubernetes.Cluster {
		path := b.Word("config_path", "The path of a kubeconfig file, such as `~/.kube/config`. It is read when the check runs. "+
			"The other arguments take the place of what it says.").Check(args.IsPath("Give the name of the kubeconfig file, not its text"))
		kubeContext := b.Word("config_context", "The context to use from `config_path`. Defaults to the file's current context.")
		inCluster := b.Bool("in_cluster", "Uses the cluster and the service account of the pod in which Terraform runs.").Default(false)
		host := args.Parse(b.Word("host", "The API server's URL, such as `https://10.0.0.1:6443`. Without a scheme, `https` is used."), parseAPIServer)
		serverName := b.Word("tls_server_name", "The name that the API server's certificate must have. Defaults to the name in `host`.")
		authority := args.Parse(b.PEM("cluster_ca_certificate", "The PEM text of the cluster's certificate authority. "+
			"Defaults to the kubeconfig's, or to the system's roots.").Check(args.HoldsNoKey("Give only the certificate")), parseClusterCertificate)
		insecure := b.Bool("insecure", "Accepts any certificate from the API server, so that credentials go to whoever answers.").Default(false)
		token := b.Password("token", "A bearer token. It is not renewed: for one that expires, use `exec`.")
		certificate, key := readClientCertificate(b)
		plugin := args.One(b, "exec", "A credential plugin, such as `aws eks get-token`. It runs on the machine that runs Terraform, "+
			"and runs again when its token expires.", func(b *args.Block) *clientcmdapi.ExecConfig { return readPlugin(b, stored) })

		// In the provider, it is for the checks that use the block to say so: a cluster may be made only conditionally.
		if stored && args.AllAbsent(path, host) && inCluster.Known() && !inCluster.Value {
			b.Reject("A cluster block needs one of host, config_path and in_cluster.")
		}
		if path.Absent() {
			args.Forbid("without config_path", kubeContext)
		}
		if inCluster.Value {
			args.Forbid("with in_cluster = true", path, host)
		}
		if insecure.Value {
			args.Forbid("with insecure = true, which would ignore it", authority)
		}
		if token.Given() {
			args.Forbid("with token. Remove one of them", plugin)
		}
		if certificate.Given() {
			args.Forbid("with client_certificate. Remove one of them", plugin)
		}
		if strings.HasPrefix(host.Value, "http://") {
			args.Forbid("with an http:// host, which would send credentials unencrypted", path, token, certificate, plugin)
		}
		return kubernetes.Cluster{
			ConfigPath: path.Value, ConfigContext: kubeContext.Value, InCluster: inCluster.Value,
			Host: host.Value, ServerName: serverName.Value, Authority: authority.Value, Insecure: insecure.Value,
			Token: strings.TrimSpace(token.Value), Certificate: certificate.Value, Key: key, Plugin: plugin.Value, Credentials: &kubernetes.PluginCache{},
		}
	}
}

func parseAPIServer(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.User != nil || parsed.RawQuery != "" {
		return "", errors.New(`must be a URL such as "https://10.0.0.1:6443", with no user name or query`)
	}
	_, err = transport.ParseAddress(parsed.Host)
	return strings.TrimSuffix(parsed.String(), "/"), err
}

func parseClusterCertificate(text string) (string, error) {
	if text = usertext.TidyPEM(text); !x509.NewCertPool().AppendCertsFromPEM([]byte(text)) {
		return "", errors.New("holds no PEM certificate. If it is a path, read it with file()")
	}
	return text, nil
}

func readClientCertificate(b *args.Block) (_ args.Arg[string], keyText string) {
	certificate := args.Parse(b.PEM("client_certificate", "The PEM text of a client certificate to log in with.").
		Check(args.HoldsNoKey("Give the key as client_key")), parseClusterCertificate)
	key := args.Secret(b.PEM("client_key", "The PEM text of the private key of `client_certificate`."))
	switch {
	case certificate.Given() && key.Absent():
		certificate.Reject("needs client_key. For an action, put the cluster block in the provider.")
	case key.Given() && certificate.Absent():
		key.Reject("needs client_certificate.")
	case key.Given() && certificate.Given():
		keyText = usertext.TidyPEM(key.Value)
		if _, err := tls.X509KeyPair([]byte(certificate.Value), []byte(keyText)); err != nil {
			key.Reject("must be the unencrypted PEM private key of client_certificate. If it is a path, read it with file().")
		}
	}
	return certificate, keyText
}

func readPlugin(b *args.Block, stored bool) *clientcmdapi.ExecConfig {
	const beta = "client.authentication.k8s.io/v1beta1"
	version := b.Choice("api_version", "The version of the credential that the plugin prints.", beta, "client.authentication.k8s.io/v1").Default(beta)
	command := args.Parse(b.Word("command", "The program's name or path. No shell is involved.").Required().Check(args.HasNoNUL), usertext.ExpandHome)
	arguments := b.List("args", "The program's arguments. In a check they are stored in state, so give secrets in `env`.")
	environment := args.CheckEntries(args.Unstored(b.Map("env", "Environment variables for the program, besides Terraform's own.")),
		func(name, value string) error {
			if name == "" || strings.Contains(name, "=") {
				return errors.New("has a name that is empty or holds =")
			}
			return args.HasNoNUL(name + value)
		})
	if flag, secrets := secretFlags(arguments.Value); stored && flag != "" {
		arguments.Reject(fmt.Sprintf("holds %s, whose value would be stored in state. Give it in env, or move the cluster block to the provider.", flag))
	} else {
		b.Conceal(secrets...)
	}
	plugin := &clientcmdapi.ExecConfig{APIVersion: version.Value, Command: command.Value, Args: arguments.Value}
	for _, name := range slices.Sorted(maps.Keys(environment.Value)) {
		plugin.Env = append(plugin.Env, clientcmdapi.ExecEnvVar{Name: name, Value: environment.Value[name]})
	}
	return plugin
}

// secretFlags finds flags such as kubelogin's --client-secret. It returns the last, and the values of all.
func secretFlags(arguments []string) (flag string, values []string) {
	if len(arguments) == 0 {
		return "", nil
	}
	pattern := regexp.MustCompile(`(?m)^(--(?:[a-z-]+-)?(?:secret|password)|--(?:access-)?token)[=\n](.+)$`)
	for _, found := range pattern.FindAllStringSubmatch(strings.Join(arguments, "\n"), -1) {
		flag, values = found[1], append(values, found[2])
	}
	return flag, values
}

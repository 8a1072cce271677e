// Package kubernetes reads from a cluster's API server, and reaches pods by port-forward.
//
// client-go reads kubeconfigs and sets up TLS and credentials. Requests are made here, since its
// clients retry by themselves, and its port-forward can neither go through a bastion nor report a closed port.
package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Cluster says where an API server is, and how to log in to it. Host and the fields
// after it take the place of what the kubeconfig or the pod's service account says.
type Cluster struct {
	ConfigPath, ConfigContext string
	InCluster                 bool

	Host, ServerName, Authority string
	Insecure                    bool

	Token, Certificate, Key string
	Plugin                  *clientcmdapi.ExecConfig

	// Credentials are shared by the checks that use this cluster, so that a plugin runs once for all of them.
	Credentials *PluginCache
}

// IsSet reports whether the settings name a cluster.
func (c Cluster) IsSet() bool { return c.Host != "" || c.ConfigPath != "" || c.InCluster }

// Name stands for the cluster in messages.
func (c Cluster) Name() string {
	switch {
	case c.InCluster:
		return "the cluster that Terraform runs in"
	case c.Host != "":
		return strings.TrimPrefix(c.Host, "https://")
	case c.ConfigContext != "":
		return "context " + c.ConfigContext
	}
	return "the cluster of " + c.ConfigPath
}

// load reads the files that the settings name. It never looks for others.
func (c Cluster) load() (config *rest.Config, err error) {
	switch {
	case c.InCluster:
		if config, err = rest.InClusterConfig(); err != nil {
			return nil, verdict.GiveUp("in_cluster is set, but Terraform does not run in a pod that has a service account's token",
				"Set host or config_path in the cluster block instead.")
		}
	case c.ConfigPath != "":
		if config, err = loadKubeconfig(c.ConfigPath, c.ConfigContext); err != nil {
			return nil, err
		}
	case c.Host != "":
		config = &rest.Config{}
	default: // client-go would try localhost.
		return nil, verdict.GiveUp("no cluster is chosen", "Set host, config_path or in_cluster in a cluster block.")
	}

	config.Host, config.ServerName = cmp.Or(c.Host, config.Host), cmp.Or(c.ServerName, config.ServerName)
	if c.Authority != "" || c.Insecure {
		config.CAFile, config.CAData, config.Insecure = "", []byte(c.Authority), c.Insecure
	}
	if c.Token != "" || c.Certificate != "" || c.Plugin != nil {
		config = rest.AnonymousClientConfig(config)
		config.BearerToken, config.CertData, config.KeyData, config.ExecProvider = c.Token, []byte(c.Certificate), []byte(c.Key), c.Plugin
	}
	if config.AuthProvider != nil {
		return nil, verdict.GiveUp("the kubeconfig's user has an auth-provider, which is not supported",
			"Use its exec plugin instead, such as kubelogin or gke-gcloud-auth-plugin.")
	}
	return config, nil
}

func loadKubeconfig(path, context string) (*rest.Config, error) {
	path, err := usertext.AbsolutePath(path)
	if err != nil {
		return nil, err
	}
	file, err := clientcmd.LoadFromFile(path)
	unreadable, isUnreadable := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(file.Contexts) == 0: // The same apply may be about to write it.
		return nil, verdict.Advise("the kubeconfig does not exist, or has no context", "Check config_path in the cluster block.")
	case isUnreadable:
		return nil, verdict.GiveUp("the kubeconfig cannot be read: "+unreadable.Err.Error(), "Check config_path in the cluster block.")
	case err != nil: // The parser's words may quote a credential.
		return nil, verdict.GiveUp("the file at config_path is not a valid kubeconfig", "kubectl config view --kubeconfig FILE shows the fault.")
	}
	if context = cmp.Or(context, file.CurrentContext); file.Contexts[context] == nil {
		return nil, verdict.GiveUp(fmt.Sprintf("the kubeconfig has no context %q", context),
			"Set config_context to one that kubectl config get-contexts lists.")
	}
	if err := clientcmd.ResolveLocalPaths(file); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, verdict.GiveUp("the kubeconfig's context names no cluster that has a server", "")
	case err != nil:
		return nil, verdict.GiveUp("the kubeconfig cannot be used: "+QuoteMessage(err.Error()), "")
	}
	return config, nil
}

// QuoteMessage quotes what another program said, so that a sensitive check withholds it.
func QuoteMessage(message string) string {
	return verdict.Quote(strings.ReplaceAll(strings.TrimSpace(message), `"`, "'"))
}

package kubernetes_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/kubeserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func kubeconfig(server *kubeserver.Server, user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: good
contexts:
- {name: good, context: {cluster: it, user: good}}
- {name: stranger, context: {cluster: it, user: stranger}}
- {name: nowhere, context: {cluster: missing, user: good}}
clusters:
- {name: it, cluster: {server: %q, certificate-authority-data: %s}}
users:
- {name: stranger, user: {token: a-strangers-token}}
- {name: good, user: %s}
`, server.URL, base64.StdEncoding.EncodeToString([]byte(server.Authority.PEM)), user)
}

func clusterBlock(lines ...string) string { return "cluster {\n" + strings.Join(lines, "\n") + "\n}\n" }

func execBlock(script string, more ...string) string {
	return fmt.Sprintf("exec {\ncommand = \"sh\"\nargs = %s\n%s\n}", checktest.QuoteAll("-c", script), strings.Join(more, "\n"))
}

func printToken(token, more string) string {
	return `echo "{\"status\":{\"token\":\"` + token + `\"` + more + `}}"`
}

func givesUp(t *testing.T, config, want string) checktest.Outcome {
	t.Helper()
	outcome := checktest.Run(t, "kubernetes", config+patient).CannotTell(want)
	if outcome.Ending != gate.GaveUp {
		t.Errorf("waited in vain: %s", outcome.Summary())
	}
	return outcome
}

func TestNoClusterIsChosenForTheUser(t *testing.T) {
	server, home := kubeserver.Start(t), t.TempDir()
	must(t, os.Mkdir(filepath.Join(home, ".kube"), 0o700))
	t.Setenv("HOME", home)
	t.Setenv("KUBECONFIG", writeFile(t, filepath.Join(home, ".kube", "config"), kubeconfig(server, "{token: "+server.Token+"}")))
	checktest.Rejects(t, "kubernetes", "", "No Kubernetes cluster is chosen")
	checktest.Rejects(t, "kubernetes", clusterBlock(`token = "t"`), "needs one of host, config_path and in_cluster")
	checktest.NewProvider(t, clusterBlock("host = null")).Rejects(t, "kubernetes", "", "No Kubernetes cluster is chosen")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	givesUp(t, clusterBlock("in_cluster = true"), "does not run in a pod")
	checktest.Once(t, "kubernetes", clusterBlock(`config_path = "~/missing"`)).CannotTell("the kubeconfig does not exist")
	if requests := server.Requests(""); len(requests) > 0 {
		t.Errorf("sent %v", requests)
	}
	checktest.Once(t, "kubernetes", server.ClusterBlock("")).CannotTell("401")
	checktest.NewProvider(t, server.ClusterBlock()).Once(t, "kubernetes", server.ClusterBlock("")).CannotTell("401")
	checktest.Once(t, "kubernetes", clusterBlock(`config_path = "~/.kube/config"`)).Holds()
}

func TestKubeconfig(t *testing.T) {
	t.Parallel()
	server, dir := kubeserver.Start(t), t.TempDir()
	good, client := kubeconfig(server, "{token: "+server.Token+"}"), server.Authority.Issue("someone")
	using := func(text string, lines ...string) string {
		return clusterBlock(append(lines, checktest.Setting("config_path", writeFile(t, filepath.Join(dir, "config"), text)))...)
	}
	writeFile(t, filepath.Join(dir, "token"), server.Token+"\n")
	plugin, err := json.Marshal(`case $KUBERNETES_EXEC_INFO in *'"server":"` + server.URL + `"'*) ` + printToken("$TOKEN", "") + ";; esac")
	must(t, err)
	for _, text := range []string{
		good, strings.TrimSpace(good), "\uFEFF" + strings.ReplaceAll(good, "\n", "\r\n"),
		kubeconfig(server, "{tokenFile: token}"),
		kubeconfig(server, fmt.Sprintf("{client-certificate: %q, client-key: %q}", client.File, client.KeyFile)),
		kubeconfig(server, fmt.Sprintf("{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, provideClusterInfo: true, "+
			"command: sh, args: [-c, %s], env: [{name: TOKEN, value: %s}]}}", plugin, server.Token)),
	} {
		checktest.Once(t, "kubernetes", using(text)).Holds()
	}
	if refused := checktest.Once(t, "kubernetes", using(good, `config_context = "stranger"`)).CannotTell("401"); !refused.Hosts[0].Failure.Denied {
		t.Error("a refused token is not backed off from")
	}
	checktest.Once(t, "kubernetes", using(good, `config_context = "stranger"`, checktest.Setting("token", server.Token+"\n"))).Holds()
	givesUp(t, using(strings.Replace(good, "https:", "http:", 1), `token = "a-token"`), "unencrypted")
	givesUp(t, using(good, `config_context = "prod"`), `no context "prod"`)
	givesUp(t, using(good, `config_context = "nowhere"`), "names no cluster")
	givesUp(t, using(kubeconfig(server, "{auth-provider: {name: gcp}}")), "auth-provider")
	givesUp(t, using("users: ["+server.Token), "not a valid kubeconfig").Withholds(server.Token)
	givesUp(t, clusterBlock(checktest.Setting("config_path", dir)), "is a directory")
}

func TestKubeconfigThatIsStillBeingWritten(t *testing.T) {
	t.Parallel()
	server, dir := kubeserver.Start(t), t.TempDir()
	path := filepath.Join(dir, "config")
	wait := checktest.NewProvider(t, clusterBlock(checktest.Setting("config_path", path))).Start(t.Context(), t, "kubernetes", patient)
	for _, token := range []string{"a-provisional-token", server.Token} {
		must(t, os.Rename(writeFile(t, path+".new", kubeconfig(server, "{token: "+token+"}")), path))
		awaitRequests(t, server, "/readyz", 1)
	}
	wait().Holds()
}

func TestInCluster(t *testing.T) {
	lab.NeedIsolation(t) // It gives the test a /var/run of its own.
	const dir = "/var/run/secrets/kubernetes.io/serviceaccount"
	server := kubeserver.Start(t)
	must(t, os.MkdirAll(dir, 0o700))
	writeFile(t, dir+"/token", server.Token)
	writeFile(t, dir+"/ca.crt", server.Authority.PEM)
	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	t.Setenv("KUBERNETES_SERVICE_PORT", strings.TrimPrefix(server.URL, "https://127.0.0.1:"))
	checktest.Once(t, "kubernetes", clusterBlock("in_cluster = true")).Holds()
}

func TestKubeconfigsProxy(t *testing.T) {
	t.Parallel()
	server, asked := kubeserver.Start(t), make(chan string, 10)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " https://" + r.Host
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	text := strings.Replace(kubeconfig(server, "{token: "+server.Token+"}"), "{server:", fmt.Sprintf("{proxy-url: %q, server:", proxy.URL), 1)
	checktest.Once(t, "kubernetes", clusterBlock(checktest.Setting("config_path", writeFile(t, filepath.Join(t.TempDir(), "config"), text)))).
		CannotTell("Bad Gateway")
	if len(asked) != 1 || <-asked != "CONNECT "+server.URL {
		t.Error("the proxy was not asked for the API server")
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	server := kubeserver.Start(t)
	client, token := server.Authority.Issue("someone"), checktest.Setting("token", server.Token)
	pasted := func(name, pem string) string {
		return checktest.Setting(name, "  "+strings.ReplaceAll(pem, "\n", "\r\n  "))
	}
	bare := checktest.Setting("host", strings.TrimPrefix(server.URL, "https://")+"/")
	checktest.Once(t, "kubernetes", clusterBlock(bare, pasted("cluster_ca_certificate", server.Authority.PEM),
		pasted("client_certificate", client.PEM), pasted("client_key", client.KeyPEM))).Holds()
	checktest.Once(t, "kubernetes", clusterBlock(bare, token)).CannotTell("not trusted", "cluster_ca_certificate")
	checktest.Once(t, "kubernetes", clusterBlock(bare, token, "insecure = true")).Holds()
	checktest.Once(t, "kubernetes", server.ClusterBlock(token, `tls_server_name = "kubernetes.test"`)).Holds()
	checktest.Once(t, "kubernetes", server.ClusterBlock(token, `tls_server_name = "other.test"`)).CannotTell("not other.test")

	encoded := checktest.Setting("cluster_ca_certificate", base64.StdEncoding.EncodeToString([]byte(client.PEM)))
	for config, want := range map[string]string{
		clusterBlock(bare, encoded):                                                                    "base64decode()",
		clusterBlock(bare, `cluster_ca_certificate = "ca.pem"`):                                        "read it with file()",
		clusterBlock(bare, checktest.Setting("client_certificate", client.PEM)):                        "needs client_key",
		clusterBlock(bare, checktest.Setting("client_certificate", client.PEM+client.KeyPEM)):          "holds a private key",
		clusterBlock(checktest.Setting("config_path", kubeconfig(server, "{}"))):                       "must be a path",
		clusterBlock(`host = "http://kubernetes.test"`, token):                                         "unencrypted",
		clusterBlock(`host = "https://admin:secret@kubernetes.test"`):                                  "no user name",
		clusterBlock(bare, `config_context = "prod"`):                                                  "without config_path",
		clusterBlock(bare, "in_cluster = true"):                                                        "with in_cluster",
		server.ClusterBlock("insecure = true"):                                                         "would ignore it",
		server.ClusterBlock(token, execBlock("true")):                                                  "exec cannot be used with token",
		server.ClusterBlock("exec {\ncommand = \"kubelogin\"\nargs = [\"--client-secret\", \"s\"]\n}"): "would be stored in state",
	} {
		checktest.Rejects(t, "kubernetes", config, want)
	}
}

func TestPluginFailures(t *testing.T) {
	t.Parallel()
	server := kubeserver.Start(t)
	failing := func(script string, more ...string) checktest.Outcome {
		return checktest.Once(t, "kubernetes", server.ClusterBlock(execBlock(script, more...)))
	}
	givesUp(t, server.ClusterBlock(`exec { command = "no-such-plugin" }`), `"no-such-plugin" is not installed`)
	givesUp(t, server.ClusterBlock(`exec { command = "/no/such/plugin" }`), "is not installed")
	failing(`echo "the key $KEY has expired" >&2; exit 4`, `env = { KEY = "hunter2hunter2" }`).
		CannotTell("exit status 4", "the key $KEY has expired").Withholds("hunter2")
	failing("echo a-bare-token").CannotTell("did not print an ExecCredential").Withholds("a-bare-token")
	checktest.Once(t, "kubernetes", server.ClusterBlock(execBlock("exec sleep 600"))+`attempt_timeout = "200ms"`).
		CannotTell("has not given a credential")

	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return kubeserver.Refuse(w, http.StatusUnauthorized, "bad header "+r.Header.Get("Authorization"))
	})
	failing(printToken("k8s-aws-$((40+2))-private", "")).CannotTell("bad header").Withholds("42-private")
}

func TestPluginWithACertificate(t *testing.T) {
	t.Parallel()
	server := kubeserver.Start(t, configMap("place", "host: lb.eu-west-1.example.test"))
	client := server.Authority.Issue("someone")
	answer := writeFile(t, filepath.Join(t.TempDir(), "answer"),
		fmt.Sprintf(`{"status":{"clientCertificateData":%q,"clientKeyData":%q}}`, client.PEM, client.KeyPEM))
	outcome := checktest.Once(t, "kubernetes", server.ClusterBlock(execBlock("cat "+answer, `env = { AWS_REGION = "eu-west-1" }`))+
		object("ConfigMap", "default", "place", captureBlock("host", "$.data.host"))).Holds()
	if host := captured(outcome, "host"); host != "lb.eu-west-1.example.test" {
		t.Errorf("captured %q", host)
	}
}

func TestPluginIsSharedAndRenewed(t *testing.T) {
	t.Parallel()
	server, runs := kubeserver.Start(t), filepath.Join(t.TempDir(), "runs")
	var oldest atomic.Int32 // Each run gives the next token, and those before this one are refused.
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		var number int32
		if _, err := fmt.Sscanf(r.Header.Get("Authorization"), "Bearer token-number-%d", &number); err == nil && number >= oldest.Load() {
			r.Header.Set("Authorization", "Bearer "+server.Token)
		}
		return false
	})
	plugin := func(more string) string {
		return server.ClusterBlock(execBlock(fmt.Sprintf("echo >>%s; n=$(($(wc -l <%[1]s))); ", runs) + printToken("token-number-$n", more)))
	}
	wantRuns := func(want int) {
		t.Helper()
		if lines, err := os.ReadFile(runs); err != nil || len(lines) != want {
			t.Errorf("the plugin ran %d times, want %d: %v", len(lines), want, err)
		}
	}
	p := checktest.NewProvider(t, plugin(""))
	for range 3 {
		p.Once(t, "kubernetes", "").Holds()
	}
	wantRuns(1)
	oldest.Store(2)
	p.Once(t, "kubernetes", "").Holds() // The token that ran out does not cost the attempt.
	wantRuns(2)

	expired := `,\"expirationTimestamp\":\"` + time.Now().Add(-time.Minute).UTC().Format(time.RFC3339) + `\"`
	checktest.Once(t, "kubernetes", plugin(expired)).Holds()
	wantRuns(4) // Once for each request.
}

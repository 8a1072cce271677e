package lab

import (
	"crypto/rand"
	"embed"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// PodImage is the only image that a [Cluster] has. It is busybox, and its /www/index.html says "ready".
const PodImage = "lab.test/busybox:1"

const apiServerPort = 6443

var clusterImage = Image{
	Release:  "trixie",
	Packages: "busybox-static,containerd,containernetworking-plugins,crun,curl,iproute2,iptables,mount,nftables",
}

//go:embed cluster
var clusterFiles embed.FS

// Cluster is Kubernetes with one node, named "node", that runs real pods. It has no DNS, no load balancer and no
// resource limits. It is heavy, so subtests share one: the methods that take a t are for them.
type Cluster struct {
	*Machine
	URL        string
	Authority  *Authority // It signed the API server's certificate, and clients' certificates are checked against it.
	Token      string     // An administrator's.
	Kubeconfig string     // The path of a file with that token.
	APIServer  *Daemon

	dir string
}

// StartCluster starts a cluster on the machine, and waits until it can run pods.
func (m *Machine) StartCluster() *Cluster {
	t := m.t
	t.Helper()
	for _, program := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"} {
		Need(t, program)
	}
	if m.namespace == "" {
		t.Fatal("a cluster needs a machine of its own")
	}
	if _, err := os.Stat("/sys/fs/cgroup/memory"); err != nil {
		unavailable(t, "the lab's kubelet needs control groups of version 1")
	}
	kubelet, image := Need(t, "kubelet"), clusterImage.Root(t)
	turn := flock.New(image + ".running") // Packages are tested side by side, and two clusters would starve each other.
	must(t, turn.Lock())
	t.Cleanup(func() { must(t, turn.Close()) })

	c := &Cluster{Machine: m, URL: "https://" + m.HostPort(apiServerPort), Authority: NewAuthority(t, "cluster"), Token: rand.Text(), dir: Dir(t)}
	node := filepath.Join(c.dir, "node")
	files, err := fs.Sub(clusterFiles, "cluster")
	must(t, err)
	must(t, os.CopyFS(node, files))
	c.Kubeconfig = filepath.Join(node, "kubeconfig")
	writeFile(t, c.Kubeconfig, Kubeconfig(c.URL, c.Authority, fmt.Sprintf("{token: %s}", c.Token)), 0o600)
	writeFile(t, filepath.Join(node, "ca.pem"), c.Authority.PEM, 0o644)

	c.startControlPlane()
	// "ip netns exec" would hide the control groups.
	Workstation(t).Start("Starting kubelet main sync loop", "nsenter", "--net="+m.namespacePath(),
		"unshare", "--mount", "--pid", "--ipc", "--uts", "--fork", "--kill-child", "--propagation=private",
		"bash", filepath.Join(node, "confine.sh"), image, c.dir, kubelet, m.IP.String())
	c.Await(t, "KubeletReady", "get", "node/node", "--output=jsonpath={.status.conditions}")
	return c
}

func (c *Cluster) startControlPlane() {
	c.t.Helper()
	const etcd = "http://127.0.0.1:2379"
	server := c.Authority.Issue(c.IP.String(), "kubernetes.default.svc")
	tokens := filepath.Join(c.dir, "tokens.csv")
	writeFile(c.t, tokens, c.Token+",admin,admin,system:masters\n", 0o600)

	c.Start("", "etcd", "--data-dir="+filepath.Join(c.dir, "etcd"), "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls=http://127.0.0.1:2380")
	c.APIServer = c.Start("Serving securely", "kube-apiserver", "--etcd-servers="+etcd, "--advertise-address="+c.IP.String(),
		"--tls-cert-file="+server.File, "--tls-private-key-file="+server.KeyFile,
		"--authorization-mode=RBAC", "--client-ca-file="+c.Authority.File, "--token-auth-file="+tokens,
		"--service-account-issuer=https://kubernetes.default.svc", "--service-account-key-file="+server.File,
		"--service-account-signing-key-file="+server.KeyFile, "--service-cluster-ip-range=172.31.0.0/24",
		"--disable-admission-plugins=ServiceAccount", "--kubelet-preferred-address-types=InternalIP",
		"--kubelet-client-certificate="+server.File, "--kubelet-client-key="+server.KeyFile)
	c.Await(c.t, "ok", "get", "--raw=/readyz")
	common := []string{"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500"}
	c.Start("", "kube-scheduler", common...)
	c.Start("", "kube-controller-manager", append(common, "--controllers=*,-serviceaccount-token")...)
}

// Kubeconfig returns a kubeconfig whose user is given as one line of YAML.
func Kubeconfig(url string, authority *Authority, user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
clusters: [{name: lab, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: lab, user: %s}]
`, url, base64.StdEncoding.EncodeToString([]byte(authority.PEM)), user)
}

// ClusterBlock returns a cluster block that holds the given lines, or else the administrator's token.
func (c *Cluster) ClusterBlock(credentials ...string) string {
	return ClusterBlock(c.URL, c.Authority, c.Token, credentials...)
}

// ClusterBlock returns the cluster block for any API server, with the given lines or else the token.
func ClusterBlock(url string, authority *Authority, token string, credentials ...string) string {
	if len(credentials) == 0 {
		credentials = []string{fmt.Sprintf("token = %q", token)}
	}
	return fmt.Sprintf("cluster {\nhost = %q\ncluster_ca_certificate = %q\n%s\n}\n", url, authority.PEM, strings.Join(credentials, "\n"))
}

func (c *Cluster) kubectl(args ...string) *exec.Cmd {
	return c.Command("kubectl", append([]string{"--kubeconfig=" + c.Kubeconfig, "--cache-dir=" + filepath.Join(c.dir, "cache")}, args...)...)
}

// Kubectl runs kubectl as the administrator. It must succeed.
func (c *Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return strings.TrimSpace(output(t, c.kubectl(args...)))
}

// Await runs kubectl until it succeeds and prints want.
func (c *Cluster) Await(t testing.TB, want string, args ...string) {
	t.Helper()
	// kubectl is slow to start, and without a pause would take a core from the cluster.
	for deadline := time.Now().Add(patience); ; time.Sleep(300 * time.Millisecond) {
		out, err := c.kubectl(args...).CombinedOutput()
		if err == nil && strings.Contains(string(out), want) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for kubectl %s to print %q:\n%s", strings.Join(args, " "), want, out)
		}
	}
}

// Apply makes or changes a namespace, and in it the objects of YAML documents.
func (c *Cluster) Apply(t testing.TB, namespace string, documents ...string) {
	t.Helper()
	documents = append([]string{fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", namespace)}, documents...)
	cmd := c.kubectl("apply", "--server-side", "--force-conflicts", "--validate=false", "--namespace="+namespace, "--filename=-")
	cmd.Stdin = strings.NewReader("---\n" + strings.Join(documents, "\n---\n"))
	output(t, cmd)
}

package acceptance

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/kubeserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// The guide's two examples, against a real cluster behind a real bastion.
func TestAccKubernetesGuide(t *testing.T) {
	t.Parallel()
	p, bastion := newProjectFromExample(t, "kubernetes/eks"), lab.NewMachine(t)
	cluster := bastion.NewMachine().StartCluster()
	p.WriteFile("versions.tf", tfcli.RequiredProviders)
	p.WriteFile("pods.tf", checktest.ContentOf(t, filepath.Join(examplesDir, "kubernetes/pods/main.tf"))+`variable "release" {}`)
	p.WriteFile("bastion_override.tf", `provider "validate" {`+bastion.StartSSHD().BastionBlock()+"}")
	p.WriteFile("bin/aws", fmt.Sprintf("#!/bin/sh\n[ \"$4\" = main ] && echo '{\"status\": {\"token\": %q}}'\n", cluster.Token))
	if err := os.Chmod(filepath.Join(p.Dir, "bin/aws"), 0o755); err != nil {
		t.Fatal(err)
	}
	p.Setenv("PATH", filepath.Join(p.Dir, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	p.Setenv("TF_VAR_cluster", fmt.Sprintf(`{name = "main", endpoint = %q, certificate_authority = %q}`,
		cluster.URL, base64.StdEncoding.EncodeToString([]byte(cluster.Authority.PEM))))
	release := func(version, script string) {
		p.Setenv("TF_VAR_revision", version)
		p.Setenv("TF_VAR_release", version)
		cluster.Apply(t, "shop", lab.Service("front", "LoadBalancer"),
			lab.Workload("Deployment", "front", lab.PodSpec("echo "+version+" >/www/version; "+script, lab.ProbePort, ""), "replicas: 2"))
	}

	release("v1", lab.ServeHTTP)
	apply := p.StartApply()
	apply.WaitFor("validate_kubernetes.shop: Creating")
	cluster.Kubectl(t, "--namespace=shop", "label", "deployment/front", "app.kubernetes.io/instance=shop")
	cluster.Kubectl(t, "--namespace=shop", "patch", "service/front", "--subresource=status", "--type=merge",
		`--patch={"status":{"loadBalancer":{"ingress":[{"hostname":"lb.example.test"}]}}}`)
	apply.Wait().Want(0, "6 added")
	if address := p.State().Attribute("terraform_data.record", "output"); address != "lb.example.test" {
		t.Errorf("the record points to %q", address)
	}
	wantNotInState(t, p, cluster.Token)
	p.PlanIsEmpty()

	release("v2", "echo cannot reach the database; exit 3")
	cluster.Await(t, "3", "--namespace=shop", "get", "pods", "--output=jsonpath={..lastState.terminated.exitCode}")
	p.Setenv("VALIDATE_TIMEOUT", "10s")
	p.ApplyFails("1 updated, 2 available, 2 old", "exit code 3", "cannot reach the database", "by port-forward", "not running steadily").
		WantNot("terraform_data.record: Modif", cluster.Token)
	cluster.APIServer.Stop()
	p.Destroy()
}

const readyFlag = `
object {
  kind      = "ConfigMap"
  namespace = "default"
  name      = "flag"
  capture {
    name      = "state"
    json_path = "$.data.state"
  }
}
`

func startKubeServer(t *testing.T) *kubeserver.Server {
	t.Helper()
	return kubeserver.Start(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: flag, namespace: default}, data: {state: done}}")
}

func TestAccKubernetesInEveryForm(t *testing.T) {
	t.Parallel()
	server := startKubeServer(t)
	p := tfcli.New(t, "")
	if !p.CLI.HasActions() {
		t.Skip("this CLI has no actions")
	}
	p.Configure(fmt.Sprintf(`
resource "terraform_data" "cluster" { input = %q }
provider "validate" {
  cluster {
    host                   = terraform_data.cluster.output
    cluster_ca_certificate = %q
    token                  = %q
  }
}
resource "validate_kubernetes" "it" { %[4]s }
data "validate_kubernetes" "it" {
  depends_on = [terraform_data.cluster]
  %[4]s
}
ephemeral "validate_kubernetes" "it" {
  when = terraform.applying
  %[4]s
}
action "validate_kubernetes" "it" {
  config { %[4]s }
}
resource "terraform_data" "cutover" {
  input      = [validate_kubernetes.it.values["state"], data.validate_kubernetes.it.values["state"]]
  depends_on = [ephemeral.validate_kubernetes.it]
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.validate_kubernetes.it]
    }
  }
}
output "states" { value = join(",", terraform_data.cutover.output) }`, server.URL, server.Authority.PEM, server.Token, readyFlag))
	p.PlanHasChanges()
	if requests := server.Requests(""); len(requests) > 0 {
		t.Errorf("a plan sent %v", requests)
	}
	p.Apply("3 added")
	if states, lists := p.State().Output("states"), server.Requests("/configmaps"); states != "done,done" || len(lists) != 4 {
		t.Errorf("captured %q with the requests %v", states, lists)
	}
	wantNotInState(t, p, server.Token)
}

func TestAccKubernetesCredentialsStayOutOfStateAndMessages(t *testing.T) {
	t.Parallel()
	server := startKubeServer(t)
	client := server.Authority.Issue("someone")
	var config strings.Builder
	for name, credentials := range map[string]string{
		"token":       checktest.Setting("token", server.Token),
		"certificate": checktest.Setting("client_certificate", client.PEM) + "\n" + checktest.Setting("client_key", client.KeyPEM),
		"plugin": fmt.Sprintf("exec {\ncommand = \"sh\"\nargs = %s\nenv = { TOKEN = %q }\n}",
			checktest.QuoteAll("-c", `printf '{"status": {"token": "%s"}}' "$TOKEN"`), server.Token),
	} {
		fmt.Fprintf(&config, "resource \"validate_kubernetes\" %q {\nmax_attempts = 1\n%s%s}\n", name, server.ClusterBlock(credentials), readyFlag)
	}
	p := tfcli.New(t, config.String())
	if !p.CLI.HasWriteOnly() {
		t.Skip("this CLI has no write-only arguments")
	}
	key := strings.Split(client.KeyPEM, "\n")[1]
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return kubeserver.Refuse(w, http.StatusUnauthorized, "refused "+r.Header.Get("Authorization"))
	})
	p.ApplyFails("401 Unauthorized").WantNot(server.Token, key)
	server.Intercept(nil)
	p.Apply("3 added").WantNot(server.Token, key)
	wantNotInState(t, p, server.Token, key)

	before := len(server.Requests(""))
	p.PlanIsEmpty()
	p.Destroy("3 destroyed")
	if sent := server.Requests("")[before:]; len(sent) > 0 {
		t.Errorf("a plan or a destroy sent %v", sent)
	}
}

func TestAccKubernetesNeedsAChosenCluster(t *testing.T) {
	t.Parallel()
	server := startKubeServer(t)
	p := tfcli.New(t, `resource "validate_kubernetes" "api" {}`)
	p.PlanFails("No Kubernetes cluster is chosen")

	// A provider block that is not known at plan turns out to name no cluster.
	p.Configure(`
resource "terraform_data" "clusters" { input = [] }
provider "validate" {
  dynamic "cluster" {
    for_each = terraform_data.clusters.output
    content { host = cluster.value }
  }
}
resource "validate_kubernetes" "api" {}`)
	p.WriteFile("kubeconfig", lab.Kubeconfig(server.URL, server.Authority, "{token: "+server.Token+"}"))
	p.Setenv("KUBECONFIG", filepath.Join(p.Dir, "kubeconfig"))
	p.PlanHasChanges()
	p.ApplyFails("No Kubernetes cluster is chosen")
	if requests := server.Requests(""); len(requests) > 0 {
		t.Errorf("sent %v", requests)
	}
}

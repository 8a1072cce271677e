package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// newHTTPRecipe returns a project of an example whose checks give up after a short time.
func newHTTPRecipe(t *testing.T, dir, timeout string, variables map[string]string) *tfcli.Project {
	t.Helper()
	p := newProjectFromExample(t, dir)
	if strings.HasPrefix(dir, "login/") && !p.CLI.HasWriteOnly() {
		t.Skip("the example uses write-only arguments")
	}
	p.WriteFile("provider.tf", `provider "validate" { timeout = "`+timeout+`" }`)
	setRecipeVariables(p, variables)
	return p
}

func setRecipeVariables(p *tfcli.Project, variables map[string]string) {
	for name, value := range variables {
		p.Setenv("TF_VAR_"+name, value)
	}
}

func TestAccExampleLoginWithAToken(t *testing.T) {
	t.Parallel()
	const password, token = `Zq1 "quoted"`, "Xw2-token"
	var broken atomic.Bool
	app := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		var login struct{ Password string }
		_ = json.NewDecoder(r.Body).Decode(&login)
		switch {
		case r.URL.Path == "/login" && login.Password == password && r.Header.Get("Content-Type") == "application/json":
			fmt.Fprintf(w, `{"token": %q}`, token)
		case r.Header.Get("Authorization") != "Bearer "+token:
			http.Error(w, "wrong password: "+login.Password, http.StatusUnauthorized)
		case broken.Load():
			http.Error(w, `{"error": "column total is missing", "token": "`+token+`"}`, http.StatusServiceUnavailable)
		default:
			fmt.Fprint(w, `{"orders": []}`)
		}
	})
	p := newHTTPRecipe(t, "login/token", "4s", map[string]string{"app_url": app.URL, "release": "v1", "password": "Yv3-wrong"})
	p.Setenv("TF_LOG_PROVIDER", "debug")
	p.ApplyFails("step 1 (POST /login) status want 2xx got 401", "wrong password: [secret]").WantNot("Yv3")
	p.Setenv("TF_VAR_password", password)
	broken.Store(true)
	p.ApplyFails("status want 2xx got 503", "column total is missing").WantNot("Zq1", "Xw2")
	broken.Store(false)
	p.Apply("1 added").WantNot("Zq1", "Xw2")
	p.PlanIsEmpty()
	wantNotInState(t, p, "Zq1", "Xw2")
}

func TestAccExampleLoginWithOAuth2(t *testing.T) {
	t.Parallel()
	url, server := lab.Workstation(t).StartOAuth("probe", "Zq1-secret")
	p := newHTTPRecipe(t, "login/oauth2", "4s", map[string]string{
		"api_url": url + "/orders", "token_url": url + "/token", "release": "v1", "client_id": "probe", "client_secret": "wrong",
	})
	p.ApplyFails("step 1 (POST /token) status want 2xx got 401", "invalid_client")
	p.Setenv("TF_VAR_client_secret", "Zq1-secret")
	applied := p.Apply("1 added")
	token := regexp.MustCompile(`issued (\S+)`).FindStringSubmatch(server.Log())[1]
	applied.WantNot(token)
	wantNotInState(t, p, "Zq1", token)
}

// meteredApp counts its answers for Prometheus. Once it is bad, the errors that it counts rise, though it still answers.
type meteredApp struct {
	release      string
	ok, errors   atomic.Int64
	bad, failing atomic.Bool
}

func (a *meteredApp) serve(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/metrics":
		fmt.Fprintf(w, "http_requests_total{release=%q,code=\"200\"} %d\n", a.release, a.ok.Add(1))
		if a.bad.Load() {
			fmt.Fprintf(w, "http_requests_total{release=%q,code=\"500\"} %d\n", a.release, a.errors.Add(10))
		}
	case a.ok.Add(1)%2 == 0 && a.failing.Load():
		http.Error(w, "no connection to the database", http.StatusBadGateway)
	}
}

func TestAccExampleCanary(t *testing.T) {
	t.Parallel()
	apps, addresses := map[string]*meteredApp{}, map[string]string{}
	for _, release := range []string{"v1", "v2"} {
		apps[release] = &meteredApp{release: release}
		addresses[release] = checktest.ServeHTTP(t, apps[release].serve).Listener.Addr().String()
	}
	prometheus := lab.Workstation(t).StartPrometheus(addresses["v1"], addresses["v2"])
	p := newHTTPRecipe(t, "canary", "2m", map[string]string{"prometheus_url": prometheus, "p95": "9s", "window": "10s"})
	rollOut := func(release, hold string) {
		setRecipeVariables(p, map[string]string{"release": release, "address": addresses[release], "hold_for": hold})
	}
	wantTraffic := func(release string) {
		t.Helper()
		if got := p.State().Attribute("terraform_data.traffic", "output"); got != addresses[release] {
			t.Errorf("traffic goes to %q, and not to %s", got, release)
		}
	}
	rollOut("v1", "2s")
	p.Apply("4 added")

	rollOut("v2", "10m")
	apply := p.StartApply()
	lab.Eventually(t, "three samples", func() bool { return apps["v2"].ok.Load() > 3*40+apps["v1"].ok.Load() })
	apps["v2"].bad.Store(true)
	apps["v2"].failing.Store(true)
	apply.Wait().Want(1, "want 38 of 40 to pass", "requests: status want 2xx got 502", "no connection to the database",
		"want a number of at most 0.01")
	wantTraffic("v1")

	rollOut("v1", "2s")
	p.Apply()
	wantTraffic("v1")
	p.PlanIsEmpty()
}

func TestAccMetricsThatAreMissingOrNotFiniteNeverPass(t *testing.T) {
	t.Parallel()
	p := tfcli.New(t, fmt.Sprintf(`
data "validate_http" "metric" {
  for_each = {
    zero = "vector(0)", tiny = "vector(1e-9)", high = "vector(0.5)", nan = "vector(0)/0", infinite = "vector(-1)/0", empty = "nosuch"
  }
  url      = "%s/api/v1/query?query=${urlencode(each.value)}"
  body {
    json {
      path = "$.data.result[*].value[1]"
      max  = 0.01
    }
  }
}
output "passed" { value = join(" ", [for name, check in data.validate_http.metric : name if check.passed]) }`,
		lab.Workstation(t).StartPrometheus("127.0.0.1:1")))
	p.Apply(`passed = "tiny zero"`)
}

func TestAccExampleRollingUpdate(t *testing.T) {
	t.Parallel()
	var versions [3]atomic.Value
	var batches []string
	for i := range versions {
		versions[i].Store("v1")
		server := checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, versions[i].Load()) })
		batches = append(batches, checktest.QuoteAll(server.Listener.Addr().String()))
	}
	p := newHTTPRecipe(t, "rolling-update", "5s",
		map[string]string{"release": "v1", "timeout": "5s", "batches": "[" + strings.Join(batches, ",") + "]"})
	p.Init()
	p.Apply("6 added")

	versions[0].Store("v2")
	versions[1].Store("broken")
	versions[2].Store("v2")
	p.Setenv("TF_VAR_release", "v2")
	p.ApplyFails("module.first.validate_http.healthy: Creation complete", `want "v2" got "broken"`).
		WantNot("module.third.terraform_data.machine[0]: Creating", "module.third.terraform_data.machine[0]: Destroying", "(deposed object")
	versions[1].Store("v2")
	p.Apply("module.third.validate_http.healthy: Creation complete").WantNot("module.first.terraform_data.machine[0]: Creating")
	p.PlanIsEmpty()
}

func TestAccExampleECSDeployment(t *testing.T) {
	t.Parallel()
	moto := lab.Workstation(t).StartMoto()
	key := moto.AddUser("deployer", "ecs:DescribeServices")
	const definition = "arn:aws:ecs:us-east-1:123456789012:task-definition/app:"
	moto.ECS("CreateCluster", `{"clusterName": "shop"}`)
	moto.ECS("RegisterTaskDefinition", `{"family": "app", "containerDefinitions": [{"name": "app", "image": "app", "memory": 64}]}`)
	moto.ECS("CreateService", `{"cluster": "shop", "serviceName": "front", "desiredCount": 1, "taskDefinition": "`+definition+`1"}`)
	moto.Enforce(true)

	p := newHTTPRecipe(t, "ecs-deployment", "1m", map[string]string{
		"region": "us-east-1", "cluster": "shop", "service": "front", "endpoint": moto.URL, "task_definition_arn": definition + "1",
	})
	for name, value := range moto.Environment(key) {
		p.Setenv(name, value)
	}
	p.WriteFile("once_override.tf", `resource "validate_http" "deployed" { max_attempts = 1 }`)
	// moto accepts the signature and knows the task definition, but reports no rollout.
	p.ApplyFails(`rolloutState want "COMPLETED" got nothing`).WantNot("taskDefinition want", "status want")
	wantNotInState(t, p, key.Secret)

	var answer atomic.Value
	p.Setenv("TF_VAR_endpoint", checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer.Load()) }).URL)
	report := func(primaryRevision, primaryState string) {
		answer.Store(fmt.Sprintf(`{"failures": [], "services": [{"deployments": [
			{"status": "PRIMARY", "taskDefinition": %q, "rolloutState": %q},
			{"status": "ACTIVE", "taskDefinition": %q, "rolloutState": "COMPLETED"}]}]}`, definition+primaryRevision, primaryState, definition+"1"))
	}
	p.Setenv("TF_VAR_task_definition_arn", definition+"2")
	report("2", "IN_PROGRESS")
	p.ApplyFails(`got "IN_PROGRESS"`)
	report("1", "COMPLETED") // Rolled back.
	p.ApplyFails("taskDefinition want", `app:2" got`)
	report("2", "COMPLETED")
	p.Apply("1 added")
}

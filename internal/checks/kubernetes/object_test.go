package kubernetes_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/kubeserver"
)

func captureBlock(name, path string) string {
	return fmt.Sprintf("capture {\nname = %q\njson_path = %q\n}", name, path)
}

func jsonBlock(path, assertion string) string {
	return fmt.Sprintf("json {\npath = %q\n%s\n}", path, assertion)
}

func captured(outcome checktest.Outcome, name string) string {
	return outcome.Hosts[0].Latest.Observed["values"].Fields[name].Text
}

func configMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default, labels: {app: %[1]s}}, data: {%s}}", name, data)
}

func TestSelecting(t *testing.T) {
	t.Parallel()
	r := newReplay(t)
	for config, count := range map[string]string{
		object("Pod", "shop", ""): "4",
		object("pods", "shop", "", `selector = "app in (web, db), app != db"`, "min_count = 2", "max_count = 2"): "2",
		object(" deployment\n", "*", "web"):                                                   "1",
		object("Pod", "shop", "", `selector = "app=none"`, "max_count = 0"):                   "0",
		object("Pod", "*", "", `selector = "app=none"`, "exists = false"):                     "0",
		object("Pod", "shop", "", "min_count = 0", "max_count = 4"):                           "4",
		object("Deployment", "crashing", "app", "ready = false"):                              "1",
		object("Widget", "custom", "one", `api_version = "example.test/v1"`, "ready = false"): "1",
	} {
		if got := r.once(config).Holds().Observed("objects"); got != count {
			t.Errorf("selected %s objects, want %s, for %s", got, count, config)
		}
	}
	r.once(object("Pod", "shop", "", "min_count = 5")).Fails("want at least 5 got 4")
	r.once(object("Pod", "shop", "", "max_count = 3")).Fails("want at most 3 got 4")
	r.once(object("Deployment", "*", "")).Fails("Deployment crashing/app").Withholds("Deployment shop/web")
	r.once(object("Pod", "shpo", "", "min_count = 0", "max_count = 4")).CannotTell("the namespace does not exist")
	r.once(object("Widget", "custom", "one", `api_version = "example.test/v2"`, "exists = false")).CannotTell("no such kind in example.test/v2")

	r.Put("{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: web, namespace: shop}}",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: view}}")
	r.once(object("Service", "shop", "web", `api_version = "v1"`)).Holds()
	for config, want := range map[string]string{
		object("Service", "shop", "web"):      `Set api_version to "v1" or "serving.knative.dev/v1"`,
		object("Widget", "", "one"):           "namespace is required for the kind Widget",
		object("ClusterRole", "shop", "view"): "namespace cannot be used with the kind ClusterRole",
	} {
		if outcome := checktest.Run(t, "kubernetes", r.ClusterBlock()+config+patient).CannotTell(want); outcome.Ending != gate.GaveUp {
			t.Errorf("waited in vain: %s", outcome.Summary())
		}
	}
}

func TestConditionsAndJSON(t *testing.T) {
	t.Parallel()
	r := newReplay(t)
	web := func(lines ...string) checktest.Outcome { return r.once(object("Deployment", "shop", "web", lines...)) }
	available, replicas := `condition { type = "available" }`, jsonBlock("$.status.readyReplicas", "min = 2")
	web(available, replicas, jsonBlock("$.kind", `equals = "Deployment"`)).Holds()
	web("condition {\ntype = \"Available\"\nstatus = false\n}").Fails("want Available=False got Available=True")
	web("condition {\ntype = \"Degraded\"\nstatus = \"False\"\n}").Fails("got only the conditions Available, Progressing")
	web(jsonBlock("$.status.readyReplicas", "min = 3")).Fails("Deployment shop/web $.status.readyReplicas", "got 2")

	r.Patch("Deployment/shop/web", "{status: {updatedReplicas: 1}}")
	web(available).Holds()
	web(available, "ready = true").Fails("1 updated")
	r.Patch("Deployment/shop/web", "{metadata: {generation: 2}}")
	web(available).Fails("for generation 1")
	web(replicas).Fails("for generation 1")
	r.Patch("Deployment/shop/web", "{status: null}")
	web(jsonBlock("$.status.unavailableReplicas", "exists = false")).Fails("none yet")
}

func TestCapture(t *testing.T) {
	t.Parallel()
	server := kubeserver.Start(t, configMap("a", "zone: eu, host: one, empty: ''"), configMap("b", "zone: eu, host: two"))
	all := once(t, server, object("ConfigMap", "default", "", captureBlock("zone", "$.data.zone"))+
		object("ConfigMap", "default", "b", captureBlock("labels", "$.metadata.labels"))).Holds()
	if zone, labels := captured(all, "zone"), captured(all, "labels"); zone != "eu" || labels != `{"app":"b"}` {
		t.Errorf("captured %q and %q", zone, labels)
	}
	once(t, server, object("ConfigMap", "default", "", captureBlock("host", "$.data.host"))).Fails("want one value got 2 different ones")
	once(t, server, object("ConfigMap", "default", "a", captureBlock("empty", "$.data.empty"))).Fails("got none")
	server.Put(configMap("c", "url: 'https://"+server.Token+"@host'"))
	once(t, server, object("ConfigMap", "default", "c", captureBlock("url", "$.data.url"))).Fails("one of the check's secrets").Withholds(server.Token)
}

func TestSecretsDataIsNeverShown(t *testing.T) {
	t.Parallel()
	data := base64.StdEncoding.EncodeToString([]byte("correct horse"))
	server := kubeserver.Start(t, fmt.Sprintf("{apiVersion: v1, kind: Secret, type: Opaque, data: {password: %s}, "+
		"metadata: {name: db, namespace: default, "+
		"annotations: {kubectl.kubernetes.io/last-applied-configuration: 'password %[1]s'}}}", data))
	secret := func(line string) checktest.Outcome { return once(t, server, object("secrets", "default", "db", line)) }
	secret(jsonBlock("$.data.password", "")).Holds()
	for _, path := range []string{"$", "$.data.password", "$..*"} {
		secret(jsonBlock(path, `equals = "other"`)).Fails("never quoted").Withholds(data)
		secret(jsonBlock(path, "exists = false")).Fails("never quoted").Withholds(data)
	}
	for _, path := range []string{"$..password", "$.*.password", "$.metadata.annotations.*"} {
		secret(captureBlock("it", path)).Fails("never captured").Withholds(data)
	}
	const harmless = `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"db","namespace":"default","uid":"Secret/default/db/v1"},"type":"Opaque"}`
	if whole := captured(secret(captureBlock("it", "$")).Holds(), "it"); whole != harmless {
		t.Errorf("captured %s", whole)
	}
}

func TestObjectInput(t *testing.T) {
	t.Parallel()
	p := checktest.NewProvider(t, `cluster { host = "kubernetes.test" }`)
	for config, want := range map[string]string{
		object("Deployment", "", "web"):                                                                     "namespace is required",
		object("Node", "shop", "one"):                                                                       "namespace cannot be used",
		object("Pod", "Shop", ""):                                                                           "Kubernetes name",
		object("Pod", "../secrets", ""):                                                                     "Kubernetes name",
		object("deployments.apps", "shop", ""):                                                              "kind alone",
		object("Pod", "shop", "pod/web"):                                                                    "one object's name",
		object("Pod", "shop", ".."):                                                                         "one object's name",
		object("Pod", "shop", "web-*", "exists = false"):                                                    "one object's name",
		object("Pod", "shop", "web", `selector = "a=b"`):                                                    "selector cannot be used with name",
		object("Pod", "shop", "", `selector = "app: web"`):                                                  "must be a label selector",
		object("Pod", "shop", "", `selector = " "`):                                                         "must not be empty",
		object("Pod", "shop", "", "min_count = 0"):                                                          "can be 0 only with max_count",
		object("Pod", "shop", "web", "min_count = 2"):                                                       "cannot be above 1 with name",
		object("Pod", "shop", "", "min_count = 2", "max_count = 1"):                                         "must not be above max_count",
		object("Pod", "shop", "", "exists = false", "ready = true"):                                         "ready cannot be used with exists = false",
		object("Pod", "shop", "", "max_count = 0", captureBlock("a", "$.a")):                                "capture cannot be used with max_count = 0",
		object("Secret", "shop", "db", captureBlock("a", "$.data.password")):                                "never captured",
		object("Pod", "shop", "", captureBlock("a", "{.status}")):                                           "JSONPath",
		object("Pod", "a", "", captureBlock("a", "$.a")) + object("Pod", "b", "", captureBlock("a", "$.a")): "another capture",
	} {
		p.Rejects(t, "kubernetes", config, want)
	}
	const pods = "pods {\nnamespace = \"shop\"\nservice = \"web\"\n}\n"
	for config, want := range map[string]string{
		pods:                                                "port is required with pods",
		pods + "port = 80\nhosts = [\"a\"]":                 "hosts cannot be used with pods",
		pods + "port = 80\nreachable = false":               "port-forward",
		"port = 80\npods { namespace = \"shop\" }":          "one of service and selector",
		"port = 80\nhost = \"a\"\ncluster { host = \"b\" }": "cluster cannot be used without a pods block",
	} {
		p.Rejects(t, "port", config, want)
	}
	checktest.Rejects(t, "port", pods+"port = 80", "No Kubernetes cluster is chosen")
}

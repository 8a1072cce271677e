package bench

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// distantCluster is reached directly, since kubectl cannot go through a bastion.
type distantCluster struct{ *lab.Cluster }

func (c distantCluster) check(objects string) string {
	return fmt.Sprintf("provider \"validate\" {\n%s}\nresource \"validate_kubernetes\" \"it\" {\n%s\n}", c.ClusterBlock(), objects)
}

func (c distantCluster) kubectlWait(b *testing.B, namespace string) string {
	b.Helper()
	return fmt.Sprintf("resource \"terraform_data\" \"check\" {\nprovisioner \"local-exec\" { command = %q }\n}",
		fmt.Sprintf("%s --kubeconfig %s --namespace %s wait --for=condition=Available --timeout=5m deployments --all",
			lab.Need(b, "kubectl"), c.Kubeconfig, namespace))
}

// lists returns how many lists and watches the API server has begun of a resource that no controller polls.
func (c distantCluster) lists(b *testing.B, resource string) (count float64) {
	b.Helper()
	counter := regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="` + resource + `".*verb="(?:LIST|WATCH)".*\} (\S+)$`)
	for _, found := range counter.FindAllStringSubmatch(c.Kubectl(b, "get", "--raw=/metrics"), -1) {
		n, err := strconv.ParseFloat(found[1], 64)
		must(b, err)
		count += n
	}
	return count
}

func objectsIn(namespace, kind, more string) string {
	return fmt.Sprintf("object {\nkind = %q\nnamespace = %q\n%s\n}", kind, namespace, more)
}

func BenchmarkKubernetes(b *testing.B) {
	c := distantCluster{lab.NewDistantMachine(b, roundTrip).StartCluster()}
	b.Run("lag", c.benchmarkLag)
	b.Run("1000-objects", c.benchmarkManyObjects)
	b.Run("30-deployments", c.benchmarkReadyDeployments)
}

func (c distantCluster) benchmarkReadyDeployments(b *testing.B) {
	var deployments []string
	for _, name := range numbered(30, "app%d") {
		deployments = append(deployments, lab.Workload("Deployment", name, lab.PodSpec(lab.ServeHTTP, "", ""), ""))
	}
	c.Apply(b, "ready", deployments...)
	p := ours(b, c.check(objectsIn("ready", "Deployment", "min_count = 30")))
	p.Apply()
	inTurns(b, applying(b, "validate", p), applying(b, "kubectl", peer(b, c.kubectlWait(b, "ready"))))
}

func (c distantCluster) benchmarkManyObjects(b *testing.B) {
	names := numbered(1000, "map%d")
	c.Apply(b, "many", strings.Split(strings.TrimSpace(each(names, "{apiVersion: v1, kind: ConfigMap, metadata: {name: %v}}")), "\n")...)
	requests := map[string]float64{}
	counting := func(name, objects string) contender {
		apply := applying(b, name, ours(b, c.check(objects)))
		return contender{name, func() time.Duration {
			before := c.lists(b, "configmaps")
			defer func() { requests[name+"-requests"] = c.lists(b, "configmaps") - before }()
			return apply.run()
		}}
	}
	inTurns(b, counting("one-block", objectsIn("many", "ConfigMap", "min_count = 1000")),
		counting("a-block-each", each(names, objectsIn("many", "ConfigMap", "name = %q"))))
	for name, count := range requests {
		b.ReportMetric(count, name)
	}
}

// benchmarkLag times from a pod's becoming ready to the end of the apply, and counts the requests of the wait before.
func (c distantCluster) benchmarkLag(b *testing.B) {
	const wait = 10 * time.Second
	gated := lab.PodSpec(lab.ServeHTTP, lab.ProbePort, "readinessGates: [{conditionType: lab.test/open}]")
	c.Apply(b, "lag", lab.Workload("Deployment", "app", gated, ""))
	c.Await(b, "true", "--namespace=lag", "get", "pods", "--output=jsonpath={..containerStatuses[0].ready}")
	pod := c.Kubectl(b, "--namespace=lag", "get", "pods", "--output=name")
	setGate := func(status string) {
		c.Kubectl(b, "--namespace=lag", "patch", pod, "--subresource=status",
			`--patch={"status":{"conditions":[{"type":"lab.test/open","status":"`+status+`"}]}}`)
	}
	// The kubelet takes its own time to make a pod ready, so a watch beside the API server tells when it has.
	watch := c.Start("", "kubectl", "--kubeconfig="+c.Kubeconfig, "--namespace=lag", "get", pod, "--watch",
		`--output=jsonpath={.status.conditions[?(@.type=="Ready")].status}{"\n"}`)
	p := ours(b, c.check(objectsIn("lag", "Deployment", `name = "app"`)))
	var requests float64
	inTurns(b, contender{"validate", func() time.Duration {
		forgetState(b, p)
		setGate("False")
		c.Await(b, "1", "--namespace=lag", "get", "deployment/app", "--output=jsonpath={.status.unavailableReplicas}")
		count := func() float64 { return c.lists(b, "deployments") + c.lists(b, "pods") + c.lists(b, "events") }
		before, apply := count(), p.StartApply()
		time.Sleep(wait)
		setGate("True")
		lab.Eventually(b, "the pod to be ready", func() bool { return strings.HasSuffix(watch.Log(), "True\n") })
		defer func() { requests = count() - before }()
		return timed(func() { apply.Wait().Want(0) })
	}})
	b.ReportMetric(requests, "requests")
}

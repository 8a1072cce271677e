package kubernetes_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

const patient = "\ntimeout = \"2m\"\n"

// site is a namespace of the real cluster, which only a bastion reaches.
type site struct {
	*checktest.Provider
	t         *testing.T
	cluster   *lab.Cluster
	bastion   string
	namespace string
}

func (s site) apply(documents ...string) {
	s.t.Helper()
	s.cluster.Apply(s.t, s.namespace, documents...)
}

func (s site) kubectl(args ...string) string {
	s.t.Helper()
	return s.cluster.Kubectl(s.t, append([]string{"--namespace", s.namespace}, args...)...)
}

func (s site) object(kind, name string, more ...string) string {
	return object(kind, s.namespace, name, more...)
}

func object(kind, namespace, name string, more ...string) string {
	if namespace != "" {
		more = append(more, checktest.Setting("namespace", namespace))
	}
	if name != "" {
		more = append(more, checktest.Setting("name", name))
	}
	return fmt.Sprintf("object {\nkind = %q\n%s\n}\n", kind, strings.Join(more, "\n"))
}

func (s site) passes(config string) {
	s.t.Helper()
	s.Run(s.t, "kubernetes", config+patient).Holds()
}

func (s site) once(config string) checktest.Outcome {
	s.t.Helper()
	return s.Once(s.t, "kubernetes", config+checktest.Unhurried)
}

// comesToSay makes attempts, none of which may pass, until the message holds all the texts.
func (s site) comesToSay(kind, config string, texts ...string) checktest.Outcome {
	s.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(500 * time.Millisecond) {
		outcome := s.Once(s.t, kind, config)
		said := !outcome.Passed()
		for _, text := range texts {
			said = said && strings.Contains(strings.Join(strings.Fields(outcome.Message()), " "), text)
		}
		if said || outcome.Passed() || time.Now().After(deadline) {
			return outcome.DoesNotPass(texts...)
		}
	}
}

// account returns a cluster block for a service account that has the given rules in the namespace.
func (s site) account(name, rules string) string {
	s.t.Helper()
	s.apply(fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}}", name),
		fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %s}, rules: [%s]}", name, rules),
		fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %s}, roleRef: "+
			"{apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}, subjects: [{kind: ServiceAccount, name: %[1]s}]}", name))
	return s.cluster.ClusterBlock(checktest.Setting("token", s.kubectl("create", "token", name)))
}

func deployment(name, script, container string, replicas int) string {
	return lab.Workload("Deployment", name, lab.PodSpec(script, container, ""), fmt.Sprint("replicas: ", replicas))
}

func pod(name, script, container, settings string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: %[1]s}}, spec: %s}",
		name, lab.PodSpec(script, container, settings))
}

func job(name, script string) string {
	return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {backoffLimit: 0, template: {spec: %s}}}",
		name, lab.PodSpec(script, "", "restartPolicy: Never"))
}

func TestRealCluster(t *testing.T) {
	t.Parallel()
	machine := lab.NewMachine(t)
	bastion := machine.StartSSHD().BastionBlock()
	cluster := machine.NewMachine().StartCluster()
	run := func(namespace string, test func(site)) {
		t.Run(namespace, func(t *testing.T) {
			test(site{checktest.NewProvider(t, bastion+cluster.ClusterBlock()), t, cluster, bastion, namespace})
		})
	}
	// They mostly wait for pods, so they all run at once, whatever -parallel says.
	var all sync.WaitGroup
	for namespace, test := range map[string]func(site){
		"login": testLogin, "rollout": testRollout, "crashing": testCrashing, "unschedulable": testUnschedulable, "sets": testSets,
		"jobs": testJobs, "network": testNetwork, "builtin": testBuiltInKinds, "custom": testCustomResources, "absence": testAbsence,
		"restricted": testRestrictedAccount, "forward": testPortForward, "follow": testPodsAreFollowed,
		"shop": testHealthyRelease, "again": testPodThatIsMadeAgain,
	} {
		all.Go(func() { run(namespace, test) })
	}
	all.Wait()
	if *record {
		run("record", recordCluster)
	}
	run("shop", testTunnelIsKept)
	run("restart", testAPIServerRestart)
}

func testLogin(s site) {
	s.passes("")
	s.once("direct = true").CannotTell("no route to host")
	s.once(s.cluster.ClusterBlock(`token = "not-the-token"`)).CannotTell("401 Unauthorized").Withholds("not-the-token")
	s.once(s.cluster.ClusterBlock("")).CannotTell("The cluster saw no credentials") // Though /readyz answers anybody.
	s.once(fmt.Sprintf("cluster {\nhost = %q\ntoken = %q\n}", s.cluster.URL, s.cluster.Token)).CannotTell("certificate is not trusted")
	s.once(fmt.Sprintf("cluster {\nconfig_path = %q\n}", s.cluster.Kubeconfig)).Holds()

	for authority, accepted := range map[*lab.Authority]bool{s.cluster.Authority: true, lab.NewAuthority(s.t, "other"): false} {
		client := authority.Issue("someone")
		outcome := s.once(s.cluster.ClusterBlock(checktest.Setting("client_certificate", client.PEM), checktest.Setting("client_key", client.KeyPEM)))
		if outcome.Passed() != accepted {
			s.t.Errorf("certificate of %s: %s", authority.Subject, outcome.Summary())
		}
	}
}

func testRollout(s site) {
	web := s.object("Deployment", "web")
	s.once(web).Fails("want one got none: the namespace does not exist")
	wait := s.Start(s.t.Context(), s.t, "kubernetes", web+patient)
	s.apply(deployment("web", lab.ServeHTTP, lab.ProbePort, 2))
	wait().Holds()

	s.kubectl("set", "image", "deployment/web", "app=lab.test/missing:1")
	s.comesToSay("kubernetes", web, "got 1 updated, 2 available, 2 old", "ImagePullBackOff", "warning events", "lab.test/missing:1")
	s.kubectl("wait", "--for=condition=Available", "deployment/web") // Which is why that proves nothing.
	s.once(s.object("Deployment", "web", `condition { type = "Available" }`)).Holds()

	s.kubectl("set", "image", "deployment/web", "app="+lab.PodImage)
	s.passes(web)
	if pods := s.kubectl("get", "pods", "--output=jsonpath={.items[*].spec.containers[0].image}"); strings.Contains(pods, "missing") {
		s.t.Errorf("passed while a pod of the bad revision was left: %s", pods)
	}
}

func testCrashing(s site) {
	// With no probe, Kubernetes calls these pods ready whenever they run.
	s.apply(deployment("app", "httpd -p 8080 -h /www; echo cannot reach the database; sleep 2; exit 3", "", 2), lab.Service("app", "ClusterIP"))
	// No trial can outlast a starved kubelet's delay in reporting the first crash.
	s.cluster.Await(s.t, "3 3", "--namespace", s.namespace, "get", "pods", "--output=jsonpath={..lastState.terminated.exitCode}")
	const long = "\ntimeout = \"20s\"\n"
	waits := []func() checktest.Outcome{
		s.Start(s.t.Context(), s.t, "kubernetes", s.object("Deployment", "app")+long),
		s.Start(s.t.Context(), s.t, "kubernetes", s.object("Service", "app")+long),
		s.Start(s.t.Context(), s.t, "kubernetes", s.object("Pod", "")+long),
	}
	s.comesToSay("kubernetes", s.object("Deployment", "app"), "2 pods", "CrashLoopBackOff, with exit code 3", "cannot reach the database")
	s.Run(s.t, "http", "url = \"http://app/\"\ntimeout = \"15s\""+s.pods(`service = "app"`)).DoesNotPass("not running steadily")
	for _, wait := range waits {
		wait().Fails()
	}
	s.once(s.object("Deployment", "app")+"sensitive = true").Fails("exit code 3").Withholds("crashing/", "database")
}

func testUnschedulable(s site) {
	nowhere := lab.PodSpec(lab.ServeHTTP, "", "nodeSelector: {disk: none}")
	s.apply(lab.Workload("Deployment", "app", nowhere, "replicas: 5"), lab.Workload("DaemonSet", "agent", nowhere, ""))
	s.comesToSay("kubernetes", s.object("Deployment", "app"), "5 pods", "and 2 more", "unschedulable", "FailedScheduling")
	s.comesToSay("kubernetes", s.object("DaemonSet", "agent"), "no node that it can run on")
}

func testSets(s site) {
	sets := func(script string) []string {
		spec := lab.PodSpec(script, lab.ProbePort, "")
		return []string{lab.Workload("StatefulSet", "db", spec, "updateStrategy: {type: OnDelete}"), lab.Workload("DaemonSet", "agent", spec, "")}
	}
	s.apply(sets(lab.ServeHTTP)...)
	s.passes(s.object("sts", "db") + s.object("daemonsets", "agent") + s.object("Pod", "db-0"))
	s.apply(sets("echo still starting; exec sleep 1000")...)
	s.comesToSay("kubernetes", s.object("StatefulSet", "db"), "0 updated, 1 available, 1 old", "OnDelete")
	s.comesToSay("kubernetes", s.object("DaemonSet", "agent"), "is running, but is not ready", "Readiness probe failed", "still starting")
}

func testJobs(s site) {
	s.apply(job("done", "true"), job("running", "exec sleep 1000"), job("broken", "echo no such column; exit 7"))
	s.passes(s.object("Job", "done"))
	s.comesToSay("kubernetes", s.object("Job", "running"), "want complete got 1 active")
	failed := s.Run(s.t, "kubernetes", s.object("Job", "broken")+patient).Fails("BackoffLimitExceeded", "exit code 7", "no such column")
	if failed.Ending != gate.GaveUp {
		s.t.Errorf("a failed Job did not end the check: %s", failed.Summary())
	}
	s.once(s.object("Pod", "", `selector = "job-name=broken"`)).Fails("want ready got Failed")
	s.once(s.object("Pod", "", `selector = "job-name=done"`)).Fails("want ready got Succeeded")
}

func testNetwork(s site) {
	s.apply(deployment("front", lab.ServeHTTP, lab.ProbePort, 1), lab.Service("front", "LoadBalancer"), lab.Service("typo", "ClusterIP"),
		"{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: front}, "+
			"spec: {defaultBackend: {service: {name: front, port: {number: 80}}}}}")
	front := s.object("Service", "front", "capture {\nname = \"address\"\njson_path = \"$.status.loadBalancer.ingress[0].hostname\"\n}")
	s.comesToSay("kubernetes", front, "want a load balancer's address got none")
	s.once(s.object("Ingress", "front")).Fails("want a load balancer's address got none")
	s.once(s.object("Service", "typo")).Fails("no pod has the labels app=typo")

	wait := s.Start(s.t.Context(), s.t, "kubernetes", front+s.object("Ingress", "front")+patient)
	s.kubectl("patch", "service/front", "ingress/front", "--subresource=status", "--type=merge",
		`--patch={"status":{"loadBalancer":{"ingress":[{"hostname":"lb.example.test"}]}}}`)
	if got := wait().Holds().Hosts[0].Latest.Observed["values"].Fields["address"].Text; got != "lb.example.test" {
		s.t.Errorf("captured %q", got)
	}
}

func testBuiltInKinds(s site) {
	claim := "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}}"
	s.apply(fmt.Sprintf(claim, "small", "1Mi"), fmt.Sprintf(claim, "huge", "1Ti"),
		"{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, "+
			"spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, hostPath: {path: /tmp}}}",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.test/hold]}}",
		"{apiVersion: v1, kind: Node, metadata: {name: silent}, spec: {unschedulable: true, taints: [{key: absent, effect: NoSchedule}]}}")
	s.passes(s.object("PersistentVolumeClaim", "small") + object("PersistentVolume", "", "disk") + s.object("ConfigMap", "held") +
		object("Node", "", "node") + object("Namespace", "", s.namespace) + object("APIService", "", "v1.apps") + object("ClusterRole", "", "view"))
	s.once(s.object("PersistentVolumeClaim", "huge")).Fails("want Bound got Pending")
	s.once(object("Node", "", "silent")).Fails("want Ready=True")
	s.kubectl("delete", "--wait=false", "configmap/held", "node/silent")
	s.once(s.object("ConfigMap", "held")).Fails("one that is being deleted")
	s.once(s.object("ConfigMap", "held", "exists = false")).Fails("want none got 1 (builtin/held)")
}

func testCustomResources(s site) {
	widget := s.object("Widget", "one")
	s.once(widget).CannotTell("the cluster has no such kind")
	wait := s.Start(s.t.Context(), s.t, "kubernetes", widget+patient)
	s.apply("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.test}, " +
		"spec: {group: example.test, scope: Namespaced, " +
		"names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, " +
		"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}")
	s.passes(object("CustomResourceDefinition", "", "widgets.example.test") + s.object("Widget", "", "exists = false"))
	s.apply("{apiVersion: example.test/v1, kind: Widget, metadata: {name: one}, spec: {size: 1}}")
	s.once(widget).Fails("want Ready=True got no conditions")
	s.kubectl("patch", "widget/one", "--subresource=status", "--type=merge",
		`--patch={"status":{"conditions":[{"type":"Ready","status":"True","observedGeneration":1}]}}`)
	wait().Holds()
	s.apply("{apiVersion: example.test/v1, kind: Widget, metadata: {name: one}, spec: {size: 2}}")
	s.once(widget).Fails("want Ready=True for generation 2 got Ready=True for generation 1")
}

func testAbsence(s site) {
	gone := s.object("Secret", "", `selector = "old=yes"`, "exists = false")
	s.once(gone).CannotTell("the namespace does not exist")
	s.apply("{apiVersion: v1, kind: Secret, metadata: {name: key, labels: {old: 'yes'}}}")
	s.once(gone).Fails("want none got 1")
	s.once(s.object("Secert", "key", "exists = false")).CannotTell("no such kind")
	s.once(s.object("Secret", "", `selector = "old=no"`)).Fails("want at least 1 got none")
	wait := s.Start(s.t.Context(), s.t, "kubernetes", gone+patient)
	s.kubectl("delete", "secret/key")
	wait().Holds()
}

func testRestrictedAccount(s site) {
	s.apply(deployment("web", lab.ServeHTTP, lab.ProbePort, 1), deployment("slow", "echo a private line; exec sleep 1000", lab.ProbePort, 1))
	const getDeployments = "{apiGroups: [apps], resources: [deployments], verbs: [get]}"
	least := s.account("least", getDeployments+", {apiGroups: [''], resources: [pods], verbs: [list]}")
	web := s.object("Deployment", "web")
	s.passes(least + web)
	s.passes(least + s.object("Deployment", "never-made", "exists = false"))
	s.once(least + object("Deployment", "restrcted", "web", "exists = false")).CannotTell("403 Forbidden")
	s.once(least+s.object("Secret", "", "exists = false")).CannotTell("403 Forbidden", "secrets is forbidden")
	s.comesToSay("kubernetes", least+s.object("Deployment", "slow"), "is running, but is not ready").Withholds("a private line", "warning events")
	s.once(s.account("blind", getDeployments) + web).CannotTell("its pods cannot be listed")
}

func testAPIServerRestart(s site) {
	s.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: before}}")
	wait := s.Start(s.t.Context(), s.t, "kubernetes", s.object("ConfigMap", "before", "exists = false")+patient)
	cut := startCutResponse(s)
	s.cluster.APIServer.Stop()
	cut().CannotTell("the port-forward was cut off")
	s.once(s.object("ConfigMap", "before", "exists = false")).CannotTell("connection refused")
	ready := s.Start(s.t.Context(), s.t, "kubernetes", patient)
	s.cluster.APIServer.Start()
	ready().Holds()
	s.kubectl("delete", "configmap/before")
	if outcome := wait().Holds(); len(outcome.Hosts[0].History) < 2 {
		s.t.Errorf("the check did not wait: %+v", outcome.Hosts[0].History)
	}
}

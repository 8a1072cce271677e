package kubernetes_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/kubeserver"
)

func conditions(list string) string { return "{status: {conditions: [" + list + "]}}" }

// Each case starts from an object that is ready, changes one thing, and must then fail with the text.
func TestRules(t *testing.T) {
	t.Parallel()
	const (
		deleted = `{metadata: {deletionTimestamp: "2020-01-01T00:00:00Z"}}`
		edited  = "{metadata: {generation: 2}}"
		unready = "{status: {containerStatuses: [{name: app, state: {running: {}}}]}}"
	)
	for _, c := range []struct{ object, changed, patch, want string }{
		{"Deployment/shop/web", "", edited, "want a status for generation 2 got one for generation 1"},
		{"Deployment/shop/web", "", "{status: null}", "got none yet"},
		{"Deployment/shop/web", "", "{status: {updatedReplicas: 1}}", "1 updated, 2 available, 1 old"},
		{"Deployment/shop/web", "", "{status: {replicas: 3}}", "2 updated, 2 available, 1 old"},
		{"Deployment/shop/web", "", "{status: {availableReplicas: 1}}", "2 updated, 1 available, 0 old"},
		{"Deployment/shop/web", "", "{spec: {paused: true}, status: {updatedReplicas: null}}", "the rollout is paused"},
		{"Deployment/shop/web", "", "{spec: {replicas: 3}, status: {conditions: [{type: ReplicaFailure, status: 'True', message: quota}]}}", "quota"},
		{"Deployment/shop/web", "", deleted, "being deleted"},
		{"Deployment/shop/web", "Pod/shop/web", unready, "1 that are ready and stay up"},
		{"Deployment/shop/web", "Pod/shop/web", deleted, "1 that are ready and stay up"},
		{"Deployment/shop/web", "Pod/shop/web", "{metadata: {ownerReferences: null}}", "1 that are ready and stay up"},
		{"Deployment/shop/web", "Pod/shop/web", conditions("{type: Ready, status: 'False', message: a readiness gate is shut}"), "gate is shut"},
		{"ReplicaSet/shop/", "", "{status: {availableReplicas: 0}}", "0 available"},
		{"StatefulSet/shop/db", "", edited, "generation 2"},
		{"StatefulSet/shop/db", "", "{spec: {updateStrategy: {rollingUpdate: {partition: 1}}}, status: {updatedReplicas: 0}}", "a partition"},
		{"StatefulSet/shop/db", "Pod/shop/db-0", unready, "is running, but is not ready"},
		{"DaemonSet/shop/agent", "", edited, "generation 2"},
		{"DaemonSet/shop/agent", "", "{status: {desiredNumberScheduled: 2}}", "want 2 updated and available"},
		{"DaemonSet/shop/agent", "", "{status: {numberMisscheduled: 1}}", "1 old"},
		{"Pod/shop/db-0", "", "{status: {phase: Failed, reason: Evicted, message: no memory}}", "Evicted: no memory"},
		{"Pod/shop/db-0", "", "{status: {containerStatuses: null}}", "want ready"},
		{"Pod/shop/db-0", "", "{status: {containerStatuses: [{name: app, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}}", "137 (OOMKilled)"},
		{"Pod/shop/db-0", "", "{spec: {initContainers: [{name: migrate}]}, status: {initContainerStatuses: [{name: migrate, restartCount: 2, " +
			"state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 4}}}]}}", `"migrate" is in CrashLoopBackOff`},
		{"Pod/shop/db-0", "", edited, "generation 2"},
		{"Job/jobs/done", "", "{status: {conditions: null}}", "want complete"},
		{"Job/jobs/done", "", conditions("{type: Complete, status: 'False'}"), "want complete"},
		{"Job/jobs/done", "", "{spec: {suspend: true}, status: {conditions: null}}", "got suspended"},
		{"Service/shop/web", "", "{spec: {type: LoadBalancer}}", "want a load balancer's address"},
		{"Service/shop/web", "", "{spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{ipMode: VIP}]}}}", "want a load balancer's address"},
		{"Service/shop/web", "EndpointSlice/shop/web", "{endpoints: null}", "want a ready endpoint got none"},
		{"Service/shop/web", "EndpointSlice/shop/web", "{endpoints: [{conditions: {ready: true, serving: false}}]}", "want a ready endpoint got none"},
		{"Ingress/network/front", "", "{status: {loadBalancer: null}}", "want a load balancer's address"},
		{"Node//node", "", conditions("{type: Ready, status: Unknown, reason: NodeStatusUnknown}"), "got Ready=Unknown (NodeStatusUnknown)"},
		{"Node//node", "", conditions("{type: Ready, status: 'True'}, {type: NetworkUnavailable, status: 'True'}"), "want a network"},
		{"Namespace//shop", "", "{status: {phase: Terminating}}", "want Active got Terminating"},
		{"PersistentVolumeClaim/builtin/small", "", "{status: {phase: Lost}}", "want Bound got Lost"},
		{"CustomResourceDefinition//widgets.example.test", "", conditions("{type: NamesAccepted, status: 'True'}"), "want Established=True"},
		{"APIService//v1.apps", "", conditions("{type: Available, status: 'False', reason: MissingEndpoints}"), "MissingEndpoints"},
	} {
		t.Run(c.object+" "+c.want, func(t *testing.T) {
			t.Parallel()
			r, parts := newReplay(t), strings.Split(c.object, "/")
			block := object(parts[0], parts[1], parts[2])
			r.once(block).Holds()
			if c.changed == "" {
				c.changed = strings.Replace(c.object, "//", "/", 1)
			}
			r.Patch(c.changed, c.patch)
			r.once(block).Fails(c.want)
		})
	}
}

func TestRecordedFailures(t *testing.T) {
	t.Parallel()
	r := newReplay(t)
	r.once(object("Deployment", "crashing", "app")).Fails("exit code 3")
	r.once(object("Job", "jobs", "running")).Fails("1 active")
	r.once(object("PersistentVolumeClaim", "builtin", "huge")).Fails("got Pending")
	r.once(object("Widget", "custom", "one")).Fails("for generation 1")
	outcome := checktest.Run(t, "kubernetes", r.ClusterBlock()+object("Job", "jobs", "")+patient).Fails("exit code 7")
	if outcome.Ending != gate.GaveUp {
		t.Errorf("a failed Job did not end the check: %s", outcome.Summary())
	}
	r.once(object("Job", "jobs", "broken", `condition { type = "Failed" }`)).Holds()
	r.Patch("Deployment/shop/web", "{status: {replicas: many}}")
	r.once(object("Deployment", "shop", "web")).CannotTell("usual types")
}

// The Deployment's own status says throughout that all is well.
func TestPodThatIsReadyBetweenCrashes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		restarts        int
		lastRun, uptime time.Duration
		probed, steady  bool
	}{
		{0, 0, 0, true, true},
		{0, 0, 0, false, false},
		{0, 0, 6 * time.Second, false, true},
		{1, time.Second, 2 * time.Second, true, false},
		{1, time.Second, 15 * time.Second, true, true},
		{5, time.Second, 15 * time.Second, true, false},
		{40, time.Second, 70 * time.Second, true, true},
		{9, 3 * time.Minute, 170 * time.Second, true, false},
		{9, 3 * time.Minute, 6 * time.Minute, true, true},
		{3, 48 * time.Hour, 15 * time.Second, true, true},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			r := newReplay(t)
			for _, pod := range []string{"Pod/shop/web", "Pod/shop/db"} {
				r.Patch(pod, fmt.Sprintf("{status: {containerStatuses: [{name: app, ready: true, restartCount: %d, state: {running: {startedAt: %s}}, "+
					"lastState: {terminated: {exitCode: 3, startedAt: %s, finishedAt: %[2]s}}}]}}", c.restarts, r.ago(c.uptime), r.ago(c.uptime+c.lastRun)))
				if !c.probed {
					r.Patch(pod, "{spec: {containers: [{name: app}]}}")
					r.Patch(pod, reportedReady(r.ago(c.uptime)))
				}
			}
			for _, block := range []string{object("Deployment", "shop", "web"), object("StatefulSet", "shop", "db"), object("Pod", "shop", "db-0")} {
				if outcome := r.once(block); c.steady {
					outcome.Holds()
				} else {
					outcome.Fails("stayed up")
				}
			}
		})
	}
}

func reportedReady(at string) string {
	return conditions("{type: Ready, status: 'True'}, {type: ContainersReady, status: 'True', lastTransitionTime: " + at + "}")
}

func TestNodeThatReportsLate(t *testing.T) {
	t.Parallel()
	r := newReplay(t)
	r.Patch("Pod/shop/db", "{status: {containerStatuses: [{name: app, ready: true, state: {running: {startedAt: "+r.ago(time.Minute)+"}}}]}}")
	r.Patch("Pod/shop/db", reportedReady(r.ago(0)))
	r.once(object("Pod", "shop", "db-0")).Holds()
	r.Patch("Pod/shop/db", "{spec: {containers: [{name: app}]}}")
	r.once(object("Pod", "shop", "db-0")).Fails("has not yet stayed up")
}

func TestOtherPodsOfAWorkload(t *testing.T) {
	t.Parallel()
	web := object("Deployment", "shop", "web")
	other := func(owner, metadata, phase string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: other, namespace: shop, labels: {app: web, pod-template-hash: old}, "+
			"ownerReferences: [{kind: ReplicaSet, name: %s}], %s}, status: {phase: %s}}", owner, metadata, phase)
	}
	r := newReplay(t)
	r.Put(other("web-old", `deletionTimestamp: "2020-01-01T00:00:00Z"`, "Running"))
	r.once(web).Fails("want no old pod got 1 still terminating")
	r.Put(other("web-old", "", "Failed"))
	r.once(web).Holds()
	r.Put(other("web-canary-old", "", "Pending"))
	r.once(web).Holds()
}

func TestKindsWithNoRecording(t *testing.T) {
	t.Parallel()
	for document, want := range map[string]string{
		"v1 ConfigMap":                                "",
		"rbac.authorization.k8s.io/v1 Role":           "",
		"batch/v1 CronJob status: {}":                 "",
		"v1 Service spec: {type: ExternalName}":       "",
		"v1 Service spec: {type: ClusterIP}":          "want a ready endpoint",
		"argoproj.io/v1 Application":                  "set ready = false",
		"gateway.networking.k8s.io/v1 ReferenceGrant": "set ready = false",

		"example.test/v1 Job status: {conditions: [{type: Complete, status: 'True'}]}":                              "want Ready=True",
		"example.test/v1 App status: {conditions: [{type: Ready, status: 'True'}]}":                                 "",
		"example.test/v1 App status: {observedGeneration: '3', conditions: [{type: Ready, status: 'True'}]}":        "",
		"example.test/v1 App status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True'}]}":          "generation 2",
		"example.test/v1 App status: {conditions: [{type: Ready, status: 'True'}, {type: Ready, status: 'False'}]}": "Ready=False",

		"policy/v1 PodDisruptionBudget status: {observedGeneration: 3, currentHealthy: 2, desiredHealthy: 2}":      "",
		"policy/v1 PodDisruptionBudget status: {observedGeneration: 3, currentHealthy: 1, desiredHealthy: 2}":      "want 2 healthy pods",
		"autoscaling/v2 HorizontalPodAutoscaler status: {conditions: [{type: AbleToScale, status: 'True'}]}":       "want ScalingActive=True",
		"certificates.k8s.io/v1 CertificateSigningRequest status: {}":                                              "want a certificate",
		"apps/v1 Deployment spec: {replicas: 0, selector: {matchLabels: {a: b}}}, status: {observedGeneration: 3}": "",
		"v1 ReplicationController spec: {replicas: 1, selector: {a: b}}, status: {observedGeneration: 3}":          "0 available",
	} {
		t.Run(document, func(t *testing.T) {
			t.Parallel()
			parts := strings.SplitN(document+" ", " ", 3)
			apiVersion, kind, fields := parts[0], parts[1], parts[2]
			server := kubeserver.Start(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: it, namespace: default, generation: 3}, %s}",
				apiVersion, kind, fields))
			if outcome := once(t, server, object(kind, "default", "it")); want == "" {
				outcome.Holds()
			} else {
				outcome.Fails(want)
			}
		})
	}
}

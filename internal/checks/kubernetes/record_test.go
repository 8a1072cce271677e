package kubernetes_test

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/kubeserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

var record = flag.Bool("record", false, "have TestRealCluster rewrite "+recording)

// recording holds the time at which it was made, and then one object on each line.
const recording = "testdata/recorded.jsonl"

// testHealthyRelease makes the objects from which the rootless tests start.
func testHealthyRelease(s site) {
	spec := lab.PodSpec(lab.ServeHTTP, lab.ProbePort, "")
	s.apply(deployment("web", lab.ServeHTTP, lab.ProbePort, 2), lab.Workload("StatefulSet", "db", spec, ""),
		lab.Workload("DaemonSet", "agent", spec, ""), lab.Service("web", "ClusterIP"))
	s.passes(s.object("Deployment", "") + s.object("StatefulSet", "") + s.object("DaemonSet", "") + s.object("ReplicaSet", "") +
		s.object("Service", "") + s.object("Pod", "", "min_count = 4"))
}

func recordCluster(s site) {
	lines := []string{`"` + time.Now().UTC().Format(time.RFC3339) + `"`}
	for _, selection := range []string{
		"--namespace=shop deployments,statefulsets,daemonsets,replicasets,pods,services,endpointslices",
		"--namespace=crashing deployments,pods", "--namespace=jobs jobs,pods", "--namespace=network ingresses",
		"--namespace=builtin persistentvolumeclaims", "--namespace=custom widgets,customresourcedefinitions",
		"node/node namespace/shop apiservice/v1.apps",
	} {
		var list unstructured.UnstructuredList
		must(s.t, list.UnmarshalJSON([]byte(s.cluster.Kubectl(s.t, strings.Fields("get --output=json "+selection)...))))
		for _, object := range list.Items {
			unstructured.RemoveNestedField(object.Object, "status", "nodeInfo") // It describes the machine that ran the test.
			line, err := json.Marshal(object.Object)
			must(s.t, err)
			lines = append(lines, string(line))
		}
	}
	must(s.t, os.WriteFile(recording, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
}

// replay is an API server that holds the recorded objects, and whose clock stands at the time of the recording.
type replay struct {
	*kubeserver.Server
	t   *testing.T
	now *atomic.Int64
}

func newReplay(t *testing.T) replay {
	t.Helper()
	text, err := os.ReadFile(recording)
	must(t, err)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	var made time.Time
	must(t, made.UnmarshalJSON([]byte(lines[0])))
	r := replay{kubeserver.Start(t, lines[1:]...), t, new(atomic.Int64)}
	r.now.Store(made.Unix())
	r.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Date", time.Unix(r.now.Load(), 0).UTC().Format(http.TimeFormat))
		return false
	})
	return r
}

// ago returns a timestamp by the server's clock.
func (r replay) ago(age time.Duration) string {
	return time.Unix(r.now.Load(), 0).Add(-age).UTC().Format(`"` + time.RFC3339 + `"`)
}

func (r replay) once(config string) checktest.Outcome {
	r.t.Helper()
	return once(r.t, r.Server, config)
}

func once(t *testing.T, server *kubeserver.Server, config string) checktest.Outcome {
	t.Helper()
	return checktest.Once(t, "kubernetes", server.ClusterBlock()+config+checktest.Unhurried)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package kubernetes_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/kubeserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func start(t *testing.T, server *kubeserver.Server, config string) func() checktest.Outcome {
	t.Helper()
	return checktest.NewProvider(t, server.ClusterBlock()).Start(t.Context(), t, "kubernetes", config+patient)
}

func awaitRequests(t *testing.T, server *kubeserver.Server, text string, count int) {
	t.Helper()
	lab.Eventually(t, "requests for "+text, func() bool { return len(server.Requests(text)) >= count })
}

func TestManyObjectsCostFewRequests(t *testing.T) {
	t.Parallel()
	server := kubeserver.Start(t)
	var byName, byNamespace strings.Builder
	for i := range 1001 {
		name := fmt.Sprintf("n%04d", i)
		server.Put(configMap(name, "ok: 'yes'"),
			fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: %s}}", name))
		byName.WriteString(object("ConfigMap", "default", name))
		byNamespace.WriteString(object("Secret", name, "key"))
	}
	once(t, server, byName.String()+byNamespace.String()).Holds()
	if maps, secrets := server.Requests("/configmaps"), server.Requests("/secrets"); len(maps) != 3 || len(secrets) != 3 {
		t.Errorf("want three pages of each, got %d and %d requests", len(maps), len(secrets))
	}
	server.Patch("ConfigMap/default/n1000", "{data: {ok: 'no'}}")
	once(t, server, object("ConfigMap", "default", "", jsonBlock("$.data.ok", `equals = "yes"`))).Fails("n1000")

	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return r.FormValue("continue") != "" && kubeserver.Refuse(w, http.StatusGone, "the continue token has expired")
	})
	once(t, server, object("ConfigMap", "default", "")).CannotTell("410 Gone")
}

func TestWiderListsFallBackToWhatIsAllowed(t *testing.T) {
	t.Parallel()
	server := kubeserver.Start(t)
	var named, labelled string
	for name := range strings.FieldsSeq("a b c d e") {
		server.Put(configMap(name, ""))
		named, labelled = named+object("ConfigMap", "default", name), labelled+object("ConfigMap", "default", "", `selector = "app=`+name+`"`)
	}
	once(t, server, labelled).Holds()
	if requests := server.Requests("/configmaps"); len(requests) != 1 || !strings.Contains(requests[0], "labelSelector=app+in") {
		t.Errorf("want one list of just these labels, got %v", requests)
	}
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/configmaps") && kubeserver.Refuse(w, http.StatusForbidden, "cannot list")
	})
	once(t, server, named+object("ConfigMap", "default", "f", "exists = false")).Holds()
	once(t, server, labelled).CannotTell("cannot list")
}

func TestStrangeAnswersProveNothing(t *testing.T) {
	t.Parallel()
	for _, answer := range []struct {
		code int
		body string
	}{
		{200, "{}"},
		{200, "null"},
		{200, "<html>Sign in</html>"},
		{200, `{"kind":"ConfigMapList","items":[`},
		{200, `{"kind":"Status"}`},
		{204, ""},
		{302, ""},
		{403, "{}"},
		{404, `{"kind":"Status","reason":"NotFound","details":{}}`},
		{500, ""},
		{503, ""},
	} {
		server := kubeserver.Start(t)
		for path, config := range map[string]string{
			"/configmaps":  object("ConfigMap", "default", "old", "exists = false"),
			"/namespaces?": object("ConfigMap", "default", "old", "exists = false"),
			"/api":         "",
			"/readyz":      "",
		} {
			server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if !strings.Contains(r.URL.RequestURI(), path) && (path != "/namespaces?" || !strings.HasSuffix(r.URL.Path, "/default")) {
					return false
				}
				w.WriteHeader(answer.code)
				fmt.Fprint(w, answer.body)
				return true
			})
			if once(t, server, config).Passed() {
				t.Errorf("passed when %s was answered with %v", path, answer)
			}
		}
	}
}

func TestServerThatIsNotReady(t *testing.T) {
	t.Parallel()
	server := kubeserver.Start(t)
	server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		http.Error(w, "[+]ping ok\n[-]etcd failed: reason withheld\nreadyz check failed", http.StatusInternalServerError)
		return true
	})
	once(t, server, "").Fails("etcd is not ready")
}

func TestWaitingWatches(t *testing.T) {
	t.Parallel()
	server := kubeserver.Start(t, configMap("flag", "state: starting"))
	wait := start(t, server, object("ConfigMap", "default", "flag", jsonBlock("$.data.state", `equals = "done"`))+"interval = \"10ms\"")
	awaitRequests(t, server, "configmaps?fieldSelector=metadata.name%3Dflag&resourceVersion", 1)
	time.Sleep(1500 * time.Millisecond)
	server.Patch("ConfigMap/default/flag", "{data: {state: done}}")
	wait().Holds()
	if requests := server.Requests("/configmaps"); len(requests) != 3 {
		t.Errorf("want a list, a watch, and a list that confirms it, got %v", requests)
	}
}

func TestWatchAloneNeverOpensTheGate(t *testing.T) {
	t.Parallel()
	flag := configMap("flag", "")
	server := kubeserver.Start(t, flag)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.FormValue("watch") == "" {
			return false
		}
		fmt.Fprint(w, `{"type":"DELETED","object":{"metadata":{"name":"flag","namespace":"default"}}}`)
		return true
	})
	config := server.ClusterBlock() + object("ConfigMap", "default", "flag", "exists = false")
	checktest.Run(t, "kubernetes", config+"max_attempts = 8").Fails("want none got 1")
	if len(server.Requests("watch=true")) == 0 {
		t.Error("nothing was watched")
	}
}

func TestWaitingWithoutTheRightToWatch(t *testing.T) {
	t.Parallel()
	server := kubeserver.Start(t)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return r.FormValue("watch") != "" && kubeserver.Refuse(w, http.StatusForbidden, "cannot watch")
	})
	began, wait := time.Now(), start(t, server, object("ConfigMap", "default", "flag")+"interval = \"10ms\"")
	awaitRequests(t, server, "flag&limit", 3)
	server.Put(configMap("flag", ""))
	wait().Holds()
	if lists, most := len(server.Requests("flag&limit")), int(time.Since(began).Seconds())+2; lists > most {
		t.Errorf("listed %d times, want at most %d", lists, most)
	}
}

func TestTooManyRequests(t *testing.T) {
	t.Parallel()
	server := kubeserver.Start(t, configMap("flag", ""))
	var refused atomic.Pointer[time.Time]
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/configmaps") {
			return false
		}
		if refused.CompareAndSwap(nil, new(time.Now())) {
			w.Header().Set("Retry-After", "2")
			return kubeserver.Refuse(w, http.StatusTooManyRequests, "later")
		}
		if pause := time.Since(*refused.Load()); pause < 2*time.Second {
			t.Errorf("asked again after %s", pause)
		}
		return false
	})
	once(t, server, object("ConfigMap", "default", "flag")).Holds()

	server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Retry-After", "600")
		return kubeserver.Refuse(w, http.StatusTooManyRequests, "later")
	})
	checktest.Once(t, "kubernetes", server.ClusterBlock()).CannotTell("too many requests")
}

package http_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
)

func capture(name, from, source string) string {
	return block("capture", checktest.Setting("name", name), checktest.Setting(from, source))
}

func TestLogInThenAsk(t *testing.T) {
	t.Parallel()
	const token = "Zq1-token"
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/form":
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "Xw2-session"})
			w.Header().Set("X-Nonce", "nonce-1")
			fmt.Fprintf(w, "<input name=csrf value=\"csrf-1\">\r\ncookies=%d", len(r.Cookies()))
		case "/login":
			if r.PostFormValue("csrf") != "csrf-1" || r.Header.Get("X-Nonce") != "nonce-1" || len(r.Cookies()) != 1 {
				http.Error(w, "bad form", http.StatusBadRequest)
				return
			}
			fmt.Fprintf(w, `{"token":%q,"refresh":"Yv3-refresh","none":null,"empty":"","list":[1,2]}`, token)
		default:
			if r.Header.Get("Authorization") != "Bearer "+token {
				w.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprint(w, "orders of ", r.Header.Get("Authorization"), " ", r.Header.Get("Cookie"))
		}
	})
	form := block("step", at(server.URL+"/form"), `body { contains = ["cookies=0"] }`,
		capture("csrf", "pattern", `csrf value="([^"]+)"`), capture("nonce", "header", "x-nonce"))
	config := func(body, tokenCapture string) string {
		return at(server.URL+"/orders") + `secret_headers = { Authorization = "Bearer {{ token }}" }` + "\n" + form +
			block("step", at(server.URL+"/login"), `method = "POST"`, `headers = { X-Nonce = "{{nonce}}" }`,
				checktest.Setting("secret_request_body", body), tokenCapture)
	}
	good := config("csrf={{csrf}}", capture("token", "json_path", "$.token"))
	o := checktest.Run(t, "http", good+lines("consecutive_passes = 2", `interval = "1ms"`, "max_attempts = 2", "store_output = true")).Holds()
	if stored := fmt.Sprint(o.Hosts[0].Latest); !strings.Contains(stored, "orders of") || strings.Contains(stored, "Zq1") {
		t.Errorf("stored %s", stored)
	}
	checktest.Once(t, "http", good+`body { equals = "x" }`).Fails("orders of").Withholds("Zq1", "Xw2")
	checktest.Once(t, "http", config("csrf=other", capture("token", "json_path", "$.token"))).
		Fails("step 2 (POST /login) status want 2xx got 400", "step 2 (POST /login) body: bad form")
	for _, c := range [][3]string{
		{"json_path", "$.access_token", "want one value at $.access_token got nothing at that path"},
		{"json_path", "$.none", "got null"},
		{"json_path", "$.empty", "got an empty string"},
		{"json_path", "$.list", "got an array or object"},
		{"json_path", "$.list[*]", "got 2 values"},
		{"header", "X-Token", "want the header X-Token got none"},
		{"pattern", "jwt=(.+)", "want a match of /jwt=(.+)/ got none"},
	} {
		checktest.Once(t, "http", config("csrf={{csrf}}", capture("token", c[0], c[1]))).
			Fails("step 2 (POST /login) capture token", c[2]).Withholds("Zq1", "Yv3")
	}
}

func TestACapturedValueStaysText(t *testing.T) {
	t.Parallel()
	var value, received atomic.Value
	mux := http.NewServeMux()
	mux.HandleFunc("/give", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(value.Load()) })
	mux.HandleFunc("/take/{value}/{format}", func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ V string }
		switch r.PathValue("format") {
		case "json":
			_ = json.NewDecoder(r.Body).Decode(&body)
		case "xml":
			_ = xml.NewDecoder(r.Body).Decode(&body)
		case "form":
			body.V = r.PostFormValue("V")
		default:
			text, _ := io.ReadAll(r.Body)
			body.V = string(text)
		}
		received.Store([4]string{r.PathValue("value"), r.URL.Query().Get("v"), r.Header.Get("X-Value"), body.V})
	})
	server := checktest.ServeHTTP(t, mux.ServeHTTP)
	bodies := map[string]string{"json": `{"V":"{{v}}"}`, "xml": "<a><V>{{v}}</V></a>", "form": "V={{v}}&x=1", "text": "{{v}}"}
	send := func(text, format string) checktest.Outcome {
		value.Store(text)
		return checktest.Once(t, "http", at(server.URL+"/take/{{v}}/"+format+"?v={{v}}")+
			block("step", at(server.URL+"/give"), capture("v", "json_path", "$"))+
			lines(`method = "POST"`, `headers = { X-Value = "{{v}}" }`, checktest.Setting("request_body", bodies[format])))
	}
	pieces := []string{`"`, `\`, "&x=", "/", "?", "#", "%2F", "%", "+", " ", ";", "<V>", "'", "é", "{{v}}", "$1"}
	rapid.Check(t, func(rt *rapid.T) {
		text := "a" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(rt, "pieces"), "") + "z"
		format := rapid.SampledFrom([]string{"json", "xml", "form", "text"}).Draw(rt, "format")
		if o := send(text, format); !o.Passed() || received.Load() != [4]string{text, text, text, text} {
			rt.Fatalf("%q arrived as %q\n%s", text, received.Load(), o.Message())
		}
	})
	send("a\r\nX-Admin: 1", "text").CannotTell("captured as v cannot stand in the header X-Value")
	send("../admin", "text").CannotTell("cannot stand in a URL's path")
}

func TestBracesAreSentUnchangedWithoutSteps(t *testing.T) {
	t.Parallel()
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	checktest.Once(t, "http", at(server.URL)+lines(`method = "POST"`, `request_body = "{{name}}"`, `body { equals = "{{name}}" }`)).Holds()
}

func TestACapturedValueNeverFollowsARedirectToAnotherOrigin(t *testing.T) {
	t.Parallel()
	var leaked atomic.Bool
	other := checktest.ServeHTTP(t, func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(fmt.Sprint(r.RequestURI, r.Header, string(body)), "Zq1") {
			leaked.Store(true)
		}
	})
	origin := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("X-Token", "Zq1 token"); r.URL.Path != "/login" {
			http.Redirect(w, r, other.URL+r.RequestURI, http.StatusTemporaryRedirect)
		}
	})
	login := "follow_redirects = true\n" + block("step", at(origin.URL+"/login"), capture("token", "header", "X-Token"))
	checktest.Once(t, "http", login+at(origin.URL)+`headers = { X-Plain = "{{token}}" }`).Holds()
	checktest.Once(t, "http", login+at(origin.URL)+`request_body = "{{token}}"`).CannotTell("another origin")
	checktest.Once(t, "http", login+at(origin.URL+"/?t={{token}}")).CannotTell("another origin")
	checktest.Once(t, "http", login+at(origin.URL+"/{{token}}")).CannotTell("another origin")
	if leaked.Load() {
		t.Error("the other origin saw the token")
	}
}

func TestStepsToTheChecksOriginGoToTheSameHost(t *testing.T) {
	t.Parallel()
	issuer := checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Token", "issued") })
	var hosts []string
	for i := range 3 {
		own := fmt.Sprint("session-", i)
		hosts = append(hosts, checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
			if w.Header().Set("X-Session", own); r.URL.Path != "/login/issued" && r.URL.Path != "/"+own {
				w.WriteHeader(http.StatusForbidden)
			}
		}).Listener.Addr().String())
	}
	checktest.Once(t, "http", at("http://app.test/{{session}}")+"hosts = "+checktest.QuoteAll(hosts...)+"\n"+
		block("step", at(issuer.URL), capture("token", "header", "X-Token"))+
		block("step", at("http://APP.test:80/login/{{token}}"), capture("session", "header", "X-Session"))).Holds()
}

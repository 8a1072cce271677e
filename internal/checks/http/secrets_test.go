package http_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
)

// echo answers 400 with the request, as it came and as servers decode it.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var fields map[string]string
	_ = json.Unmarshal(body, &fields)
	form, _ := url.ParseQuery(string(body))
	unescaped, _ := url.PathUnescape(r.URL.RawQuery)
	w.WriteHeader(http.StatusBadRequest)
	fmt.Fprintln(w, "echo", r.RequestURI, unescaped, r.Header.Get("X-Tenant"), r.Header.Get("Content-Type"), string(body))
	fmt.Fprintln(w, fields["password"], fields["note"], form.Get("password"))
	for _, values := range r.URL.Query() {
		if len(values[0]) > 5 {
			fmt.Fprintln(w, values[0], url.QueryEscape(values[0]))
		}
	}
}

func TestWhatAServerEchoesOfARequestIsMasked(t *testing.T) {
	t.Parallel()
	server := checktest.ServeHTTP(t, echo)
	for _, query := range []string{
		"k=Zq%2bXw", "k=Z%2bq", "k=Zq%2bXw%2fYv9", "k=Zq1;Xw2;Yv3", "k=Zq1+Xw2+Yv3", "Zq1Xw2Yv3", "Zq1Xw2Yv3==", "a=1;k=Zq1Xw2Yv3",
		"k=Zq%zzXw2Yv3", "k=%5Aq1%58w2Yv3", "a_long_name=Zq",
	} {
		checktest.Once(t, "http", at(server.URL+"/path?"+query)).Fails("echo /path?").Withholds("Zq", "Z%", "Z+", "Xw", "Yv")
	}
	post := at(server.URL) + `method = "POST"` + "\n"
	checktest.Once(t, "http", post+`headers = { X-Tenant = "Zq1-Xw2", Content-Type = "text/plain" }`).Fails("text/plain").Withholds("Zq")
	for _, argument := range []string{"request_body", "secret_request_body"} {
		for _, body := range []string{`{"password":"Zqxw","note":"Zq \"Xw\" 1"}`, "user=u&password=Zq%21Xw", "Zq1 and Xw2"} {
			checktest.Once(t, "http", post+checktest.Setting(argument, body)).Fails("echo").Withholds("Zq", "Xw")
		}
	}
	refuser := checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Zq&1 is wrong", http.StatusBadRequest) })
	for _, body := range []string{`{"pin":"Zq&1"}`, "pin=Zq%261", "<a><pin>Zq&amp;1</pin></a>"} {
		checktest.Once(t, "http", at(refuser.URL)+checktest.Setting("secret_request_body", body)).Fails("[secret] is wrong")
	}
	checktest.Once(t, "http", post+checktest.Setting("request_body", `{"note":"hello"}`)).Fails(`application/json {"note":"hello"}`)
}

func TestASecretBodyStaysWithItsOrigin(t *testing.T) {
	t.Parallel()
	other := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.ContentLength) })
	origin := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL, map[string]int{"/keep": http.StatusTemporaryRedirect, "/drop": http.StatusSeeOther}[r.URL.Path])
	})
	post := lines(`method = "POST"`, "follow_redirects = true")
	checktest.Once(t, "http", at(origin.URL+"/keep")+post+`secret_request_body = "body"`).CannotTell("another origin")
	checktest.Once(t, "http", at(origin.URL+"/drop")+post+lines(`secret_request_body = "body"`, `body { equals = "0" }`)).Holds()
	checktest.Once(t, "http", at(origin.URL+"/keep")+post+lines(`request_body = "body"`, `body { equals = "4" }`)).Holds()
}

func TestASensitiveCheckShowsNoPath(t *testing.T) {
	t.Parallel()
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "moved") {
			http.Redirect(w, r, "/private", http.StatusFound)
		}
		fmt.Fprint(w, "[]")
	})
	const sensitive, path = "sensitive = true\n", "$[?@.user == 'private'].id"
	own := sensitive + at(server.URL+"/private?private=1")
	checktest.Once(t, "http", own+jsonBody(path)).Fails(server.URL+" did not pass", "json[0] does not hold").Withholds("private")
	checktest.Once(t, "http", own+block("step", at(server.URL+"/private/moved"))).Fails("step 1 status").Withholds("private")
	capture := block("capture", `name = "id"`, checktest.Setting("json_path", path))
	checktest.Once(t, "http", own+block("step", at(server.URL+"/private"), capture)).Fails("step 1 capture id").Withholds("private")
}

func TestRefusedCredentialsAreReportedToTheGate(t *testing.T) {
	t.Parallel()
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		var status int
		_, _ = fmt.Sscanf(r.URL.Path, "/%d", &status)
		w.WriteHeader(status)
	})
	login := block("basic_auth", `username = "u"`, `password = "wrong"`)
	step := func(path string, more ...string) string {
		return block("step", append(more, at(server.URL+path), `secret_request_body = "password=wrong"`)...)
	}
	for config, want := range map[string]bool{
		at(server.URL+"/401") + login:                              true,
		at(server.URL+"/403") + `secret_headers = { X-Key = "k" }`: true,
		at(server.URL+"/407") + login:                              true,
		at(server.URL + "/401?api_key=wrong"):                      true,
		at(server.URL+"/401") + step("/200"):                       true,
		at(server.URL+"/200") + step("/400"):                       true,
		at(server.URL+"/200") + step("/503"):                       false,
		at(server.URL+"/503") + login:                              false,
		at(server.URL + "/403"):                                    false,
		at(server.URL+"/401") + login + "status_codes = [401]":     false,
	} {
		if got := checktest.Once(t, "http", config).Hosts[0].Latest.Denied; got != want {
			t.Errorf("Denied is %v for:\n%s", got, config)
		}
	}
}

func TestMistakesAreRejectedAtPlan(t *testing.T) {
	t.Parallel()
	url := at("http://app.test/")
	step := func(inside ...string) string { return block("step", append(inside, url)...) }
	capture := func(inside ...string) string { return block("capture", append(inside, `name = "token"`)...) }
	login := step(capture(`header = "X-Token"`))
	sigv4 := func(inside ...string) string { return block("aws_sigv4", append(inside, `service = "ecs"`)...) }
	for _, c := range [][2]string{
		{url + `headers = { x-api-key = "k" }`, "Move it to secret_headers"},
		{url + `headers = { PRIVATE-TOKEN = unknown }`, "Move it to secret_headers"},
		{url + `headers = { Proxy-Authorization = "k" }`, "Move it to secret_headers"},
		{url + `headers = { Authorization = "Bearer {{token}}" }`, "Move it to secret_headers"},
		{url + login + `headers = { Cookie = "a=secret; b={{token}}" }`, "Move it to secret_headers"},
		{url + lines(`request_body = "a"`, `secret_request_body = "b"`), "cannot be used with secret_request_body"},
		{at("wss://app.test"), "status_codes = [101]"},
		{url + lines("status_codes = [101]", `http_version = "2"`), "Only HTTP/1.1"},
		{url + lines("status_codes = [101]", noError), "status 101"},
		{url + `http_version = "3"`, "must be one of"},
		{at("http://app.test/{{tokne}}") + login, "uses {{tokne}}, which no earlier step captures. The captured names are: token"},
		{url + login + `secret_headers = { X-Key = "{{tokne}}" }`, "uses a {{name}}, which"},
		{url + step(`request_body = "{{token}}"`, capture(`header = "X-Token"`)), "no earlier step"},
		{at("http://{{token}}.test/") + login, "only in the path or the query"},
		{url + login + `headers = { Host = "{{token}}" }`, "cannot choose the server"},
		{url + login + `request_body = "{\"id\": {{token}}}"`, "outside a JSON string"},
		{url + login + login, "already that of another capture"},
		{url + step(capture()), "One of json_path, header and pattern"},
		{url + step(capture(`header = "A"`, `json_path = "$.a"`)), "cannot be used with json_path"},
		{url + step(capture(`pattern = "token=.*"`)), "must have a group"},
		{url + block("sample", "requests = 10", "min_passing = 11"), "must not be above requests"},
		{url + block("sample"), "requests is required"},
		{url + sigv4(`role_arn = "probe"`), "ARN of a role"},
		{url + sigv4() + block("basic_auth", `username = "u"`), "cannot be used with basic_auth"},
	} {
		checktest.Rejects(t, "http", c[0], c[1])
	}
	for _, config := range []string{
		url + `headers = { Idempotency-Key = "k" }`,
		url + login + `headers = { Authorization = "Bearer {{token}}" }`,
		at("http://app.test/{{later}}") + step(block("capture", "name = unknown", `header = "A"`)),
	} {
		if _, reading := checktest.NewProvider(t, "").Read(t, "http", config); len(reading.Problems) > 0 {
			t.Errorf("%+v for:\n%s", reading.Problems, config)
		}
	}
}

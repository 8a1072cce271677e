package http_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// site is the files that real servers serve, and what a client needs to ask them.
type site struct {
	dir   string
	root  *lab.Authority
	files map[string]string
}

func newSite(t *testing.T, dir, host string) site {
	t.Helper()
	root := lab.NewAuthority(t, "Root")
	certificate := root.Intermediate("Issuer", lab.Validity{}).Issue(host)
	return site{dir: dir, root: root, files: map[string]string{
		"index.html": "<p>home</p>", "dir/index.html": "inside", "private/index.html": "private", "latin1.txt": "nicht verf\xfcgbar",
		"large": strings.Repeat("0123456789", 300_000), "htpasswd": "user:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=\n",
		"chain.pem": certificate.ChainPEM, "key.pem": certificate.KeyPEM, "both.pem": certificate.ChainPEM + certificate.KeyPEM, "root.pem": root.PEM,
	}}
}

func (s site) config(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "SITE", s.dir)
}

// variant is one way to ask, in curl's words and in ours.
type variant struct {
	flags     []string
	arguments string
}

var (
	plainly    = variant{}
	overHTTP1  = variant{[]string{"--http1.1"}, `http_version = "1.1"`}
	priorHTTP2 = variant{[]string{"--http2-prior-knowledge"}, `http_version = "2"`}
	gzipped    = variant{[]string{"--compressed", "-H", "Accept-Encoding: gzip"}, `headers = { Accept-Encoding = "gzip" }`}
	loggedIn   = variant{[]string{"--user", "user:password"}, block("basic_auth", `username = "user"`, `password = "password"`)}
	// Over HTTP/2, curl 7.88 sometimes fails when the answer comes before the body has been read.
	posted = variant{[]string{"--http1.1", "--data", "a=1"}, lines(overHTTP1.arguments, `method = "POST"`, `request_body = "a=1"`)}
)

// agree wants the status and body that curl gets, and no pass where curl fails. It reports whether curl got a 200.
func (s site) agree(t *testing.T, url string, v variant) bool {
	t.Helper()
	flags := []string{"-q", "-sS", "--location", "--max-redirs", "10", "--cookie", "", "--cacert", s.root.File, "--write-out", "%{http_code}", url}
	out, err := exec.CommandContext(t.Context(), lab.Need(t, "curl"), append(flags, v.flags...)...).Output()
	config := at(url) + s.root.TLSBlock() + lines("", "follow_redirects = true", v.arguments)
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		if checktest.Once(t, "http", config).Passed() {
			t.Errorf("%s passes, but curl %s says: %s", url, v.flags, failure.Stderr)
		}
		return false
	} else if err != nil {
		t.Fatal(err)
	}
	body, status := string(out[:len(out)-3]), string(out[len(out)-3:])
	body = strings.ReplaceAll(body, "\xfc", "ü") // curl leaves decoding to its user.
	assertion := checktest.Setting("equals", body)
	if len(body) > 1<<20 {
		assertion = `matches = ["\\A0123456789"]`
	}
	config += lines("status_codes = ["+status+"]", block("body", assertion), checktest.Unhurried)
	if o := checktest.Once(t, "http", config); !o.Passed() {
		t.Errorf("curl %s got %s, but:\n%s", v.flags, status, o.Message())
	}
	return status == "200"
}

// agreeOnAll asks an origin for every page in one way, and for some in every way.
func (s site) agreeOnAll(t *testing.T, origin string) {
	t.Helper()
	for _, path := range []string{"/", "/dir", "/cookie", "/accept", "/secure", "/latin1.txt", "/large"} {
		if !s.agree(t, origin+path, plainly) {
			t.Errorf("curl cannot get %s", origin+path)
		}
	}
	for _, path := range []string{"/missing", "/loop", "/dropped", "/upstream", "/unframed", "/private/", "/dir/?a=%2B;b", "/dir/../index.html"} {
		s.agree(t, origin+path, plainly)
	}
	for _, v := range []variant{overHTTP1, gzipped, loggedIn, posted} {
		s.agree(t, origin+"/dir", v)
		s.agree(t, origin+"/private/", v)
	}
}

func (s site) agreeWithNginx(t *testing.T, host string) {
	t.Helper()
	for _, origin := range []string{"http://%s:8010", "https://%s:8011", "https://%s:8013"} {
		s.agreeOnAll(t, fmt.Sprintf(origin, host))
	}
	s.agreeOnHTTP2(t, "http://"+host+":8012")
	s.agree(t, "http://"+host+":8012", plainly) // Newer versions of nginx take HTTP/1.1 there too.
	for _, origin := range []string{"http://%s:8011", "https://%s:8010", "https://%s:8014"} {
		if s.agree(t, fmt.Sprintf(origin, host), plainly) {
			t.Errorf("curl can get %s", origin)
		}
	}
	checktest.Once(t, "http", at("http://"+host+":8010")+priorHTTP2.arguments).Fails("HTTP version want 2 got 1.1")
	client := s.root.Issue("client").ClientArguments()
	checktest.Once(t, "http", at("https://"+host+":8014")+s.root.TLSBlock(client)).Holds()
}

func (s site) agreeOnHTTP2(t *testing.T, origin string) {
	t.Helper()
	for _, path := range []string{"/", "/large"} {
		if !s.agree(t, origin+path, priorHTTP2) {
			t.Errorf("curl cannot get %s", origin+path)
		}
	}
}

func TestAgreesWithCurlOnThisSystemsNginx(t *testing.T) {
	t.Parallel()
	machine := lab.NewMachine(t)
	s := newSite(t, lab.Dir(t), machine.IP.String())
	for name, content := range s.files {
		path := filepath.Join(s.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	machine.StartNginx(s.config(t, "nginx.conf"))
	s.agreeWithNginx(t, machine.IP.String())
}

func TestAgreesWithCurlOnDebian13(t *testing.T) {
	t.Parallel()
	debian := lab.Workstation(t).Boot(lab.Debian13)
	host := debian.IP.String()
	s := newSite(t, "/srv/site", host)
	for name, content := range s.files {
		debian.WriteFile(filepath.Join(s.dir, name), content, 0o644)
	}
	for name, path := range map[string]string{
		"nginx.conf": "/etc/nginx/sites-available/default", "apache2.conf": "/etc/apache2/sites-available/000-default.conf",
		"haproxy.cfg": "/etc/haproxy/haproxy.cfg", "Caddyfile": "/etc/caddy/Caddyfile",
	} {
		debian.WriteFile(path, s.config(t, name), 0o644)
	}
	debian.Shell("a2enmod ssl http2 rewrite; systemctl start nginx apache2 haproxy caddy || { journalctl -n 40; exit 1; }")
	for _, port := range []int{8010, 8020, 8030, 8040} {
		debian.WaitForPort(port)
	}
	s.agreeWithNginx(t, host)
	for _, port := range []int{8020, 8030, 8040} {
		s.agreeOnAll(t, fmt.Sprintf("http://%s:%d", host, port))
		s.agreeOnAll(t, fmt.Sprintf("https://%s:%d", host, port+1))
		s.agreeOnHTTP2(t, fmt.Sprintf("http://%s:%d", host, port))
	}
	s.agreeOnHTTP2(t, "http://"+host+":8032")
	s.agreeOnAll(t, "https://"+host+":8033")
}

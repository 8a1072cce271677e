package acceptance

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// secretCase is a check that sets every secret argument of its kind. It passes
// with one ending, and with the other fails in a way that quotes the server.
type secretCase struct{ config, passes, fails string }

func (s *secretSite) cases() map[string]secretCase {
	onHost := fmt.Sprintf("host = %q\nsudo_password = SECRET(sudo)\n%s", s.debian.Host, s.ssh)
	fetch := func(kind string) string {
		return fmt.Sprintf("secret_environment = { TOKEN = SECRET(variable) }\ncommand = \"busybox wget -qO- http://%s/%s; echo "+
			"$TOKEN >&2; exit $STATUS\"\n", s.service, kind)
	}
	const exits0, exits1 = `environment = { STATUS = "0" }`, `environment = { STATUS = "1" }`
	request := func(path string) string {
		one := fmt.Sprintf(`
			url                 = "https://%s/%s"
			method              = "POST"
			secret_headers      = { X-Token = SECRET(header) }
			secret_request_body = SECRET(body)
			basic_auth {
				username = "app"
				password = SECRET(basic)
			}
			%s`, s.service, path, s.tls)
		return one + "\nstep {" + one + "\n}\n"
	}
	dialled := fmt.Sprintf("host = %q\n", s.bastionIP)
	hostBlocks := func(ending string) string {
		return "command {\n" + fetch("host") + ending + "\n}\nhttp {\n" + request("host") + "}"
	}
	return map[string]secretCase{
		"http": {request("http"), "", "status_codes = [201]"},
		"port": {
			dialled + "port = 80\nsend = \"GET /port HTTP/1.0\\r\\n\\r\\n\"", `response { contains = ["200"] }`,
			`response { contains = ["absent"] }`,
		},
		"command": {onHost + fetch("command"), exits0, exits1},
		"suite":   {onHost + fetch("suite") + "directory = \"suite\"\nforward_agent = true\ntarget { host = \"other\" }", exits0, exits1},
		"host":    {onHost, hostBlocks(exits0), hostBlocks(exits1)},
		"dns":     {"name = \"echo.test\"\ntype = \"TXT\"\nservers = " + checktest.QuoteAll(s.bastionIP), "", `values = ["other"]`},
		"tls":     {dialled + s.tls, "", `dns_names = ["other.test"]`},
		"grpc":    {dialled + "port = 50051" + s.tls, "", `service = "other"`},
		"database": {
			dialled + "engine = \"redis\"\nport = 6380\npassword = SECRET(database)\nquery = \"GET echo\"" + s.tls, "",
			`result { contains = ["absent"] }`,
		},
	}
}

// testedElsewhere are the blocks that exclude an SSH login or a host. Their secrets are followed in kubernetes_test.go and windows_test.go.
var testedElsewhere = []string{"cluster", "winrm"}

// unsetSecrets returns the secret arguments that a block leaves unset.
func unsetSecrets(fields []*args.Field, block args.Value) (names []string) {
	for _, field := range fields {
		value := block.Fields[field.Name]
		if field.Secret && value.State == args.Null {
			names = append(names, field.Name)
		}
		if len(value.Items) > 0 {
			value = value.Items[0]
		}
		if !slices.Contains(testedElsewhere, field.Name) {
			names = append(names, unsetSecrets(field.Fields, value)...)
		}
	}
	return names
}

func TestAccNoSecretLeaks(t *testing.T) {
	t.Parallel()
	p := tfcli.New(t, "")
	if !p.CLI.HasWriteOnly() {
		t.Skip("this CLI has no write-only arguments")
	}
	s := newSecretSite(t)
	cases := s.cases()
	config := "provider \"validate\" {\nreport_dir = \"reports\"\n" + s.bastion + s.ssh + "}\n"
	add := func(form, kind, name, inside string) {
		inside += "\n" + cmp.Or(map[string]string{"ephemeral": "when = terraform.applying"}[form], "store_output = true")
		config += fmt.Sprintf("%s \"validate_%s\" %q {\nlabel = \"%[1]s %[2]s %[3]s\"\nmax_attempts = 1\n%[4]s\n}\n", form, kind, name, inside)
	}
	kinds := slices.DeleteFunc(slices.Clone(checks.Kinds), func(kind engine.Kind) bool { return kind.Name == "kubernetes" })
	for _, kind := range kinds {
		c := cases[kind.Name]
		inside := s.bastion + c.config + "\n"
		fields := checktest.Fields(kind, engine.AsResource)
		if unset := unsetSecrets(fields,
			checktest.Parse(t, fields, secretReference.ReplaceAllString(inside+c.fails, `"x"`))); c == (secretCase{}) || unset != nil {
			t.Fatalf("%s needs a case that sets every secret argument. Unset: %v", kind.TypeName(), unset)
		}
		s.echoes[kind.Name] = s.referredBy(inside + c.fails)
		add("resource", kind.Name, "passes", inside+c.passes)
		add("resource", kind.Name, "fails", inside+c.fails)
		add("data", kind.Name, "fails", inside+c.fails)
		add("ephemeral", kind.Name, "fails", inside+c.fails)
	}
	s.echoes["provider"] = s.referredBy(s.bastion + s.ssh)
	add("resource", "http", "by_provider", fmt.Sprintf("url = \"http://%s/provider\"", s.service))
	add("resource", "http", "redirected", strings.Replace(cases["http"].config, "/http\"", "/away\"\nfollow_redirects = true", 1))
	config += "data \"validate_inventory\" \"all\" {\ntarget { host = \"other\" }\n" + s.bastion + s.ssh + "}\n"

	vault := t.TempDir()
	for name, secret := range s.planted {
		if err := os.WriteFile(filepath.Join(vault, name), []byte(secret), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p.Configure(secretReference.ReplaceAllString(config, `file("`+vault+`/$1")`))
	p.WriteFile("suite/spec", "a file of the suite")
	p.Setenv("TF_LOG", "trace")
	p.Setenv("TF_LOG_PATH", filepath.Join(p.Dir, "trace.log"))

	places := map[string]string{
		"the plan's output":  p.Run("plan", "-out=saved").Want(0).Output,
		"the plan's JSON":    p.Run("show", "-json", "saved").Want(0).Output,
		"the apply's output": p.Run("apply", "saved").Want(1).Output,
	}
	state := p.State()
	for _, kind := range kinds {
		name := kind.TypeName()
		failure := state.Attribute("data."+name+".fails", "report")
		if state.Tainted(name+".passes") || !state.Tainted(name+".fails") || !strings.Contains(failure, "[secret]") {
			t.Errorf("%s should pass, and fail with a secret masked:\n%s\n%s", name, failure, places["the apply's output"])
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	places["the process list"], places["the host's disk, in mid-run"], places["the host's disk"] = s.processes, s.suiteFiles, s.newFiles()
	places["the other origin's request"] = s.received["elsewhere"]
	saved, err := zip.OpenReader(filepath.Join(p.Dir, "saved"))
	if err != nil {
		t.Fatal(err)
	}
	defer saved.Close()
	addFiles(t, places, "the saved plan's ", saved)
	addFiles(t, places, "", os.DirFS(p.Dir))

	// A search of nothing would find nothing.
	for place, want := range map[string]string{
		"the process list": "busybox", "the host's disk, in mid-run": "a file of the suite", "the host's disk": "sudo",
		"the other origin's request": "User-Agent",
		"trace.log":                  "ApplyResourceChange", "terraform.tfstate": "echoed [secret]", "the saved plan's tfstate": "echoed [secret]",
	} {
		if !strings.Contains(places[place], want) {
			t.Errorf("%s lacks %q", place, want)
		}
	}
	if !strings.Contains(s.received["away"], s.planted["header"]) {
		t.Error("the secret header was not sent to its own origin")
	}
	for place, text := range places {
		for trace, name := range s.traces() {
			if at := strings.Index(text, trace); at >= 0 {
				t.Errorf("%s is in %s, after %q", name, place, text[max(0, at-200):at])
			}
		}
	}
}

func addFiles(t *testing.T, places map[string]string, prefix string, files fs.FS) {
	t.Helper()
	if err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, path)
		places[prefix+path] = string(content)
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

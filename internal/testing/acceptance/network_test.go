package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	health "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func TestAccDNSAndTLSAndGRPCThroughABastion(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	private, root := bastion.NewMachine(), lab.NewAuthority(t, "Root")
	certificate := root.Issue("app.example.test")
	private.StartNginx(fmt.Sprintf("server { listen 443 ssl; ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate %s; ssl_certificate_key %s; }",
		certificate.ChainFile, certificate.KeyFile))
	private.StartNSD(map[string]string{"example.test": fmt.Sprintf("@ NS app\napp A %s", private.IP)})
	statuses := private.StartGRPCHealth(50051)
	bastion.UseResolver(private.IP)

	p := tfcli.New(t, fmt.Sprintf(`
		provider "validate" {
			%s
		}
		resource "validate_dns" "app" {
			name          = "app.example.test"
			authoritative = true
		}
		resource "validate_tls" "app" {
			hosts       = validate_dns.app.observed[0].values
			min_version = 1.2
			%s
		}
		resource "validate_grpc" "app" {
			host         = validate_tls.app.observed[0].dns_names[0]
			port         = 50051
			plaintext    = true
			max_attempts = 2
		}
		resource "terraform_data" "cutover" { depends_on = [validate_grpc.app] }
		`, bastion.StartSSHD().BastionBlock(), root.TLSBlock(`server_name = "app.example.test"`)))

	statuses.SetServingStatus("", health.HealthCheckResponse_NOT_SERVING)
	p.ApplyFails("gRPC health on app.example.test", "want SERVING got NOT_SERVING")
	if state := p.State(); !state.Tainted("validate_grpc.app") || state.Has("terraform_data.cutover") {
		t.Fatal("the gate must stay shut")
	}
	statuses.SetServingStatus("", health.HealthCheckResponse_SERVING)
	p.Apply()
	state := p.State()
	for _, c := range [][3]string{
		{"validate_dns.app", "observed.0.name_servers", `["app.example.test"]`},
		{"validate_tls.app", "observed.0.days_left", "90"},
		{"validate_grpc.app", "observed.0.status", "SERVING"},
	} {
		if got := state.Attribute(c[0], c[1]); got != c[2] {
			t.Errorf("%s.%s is %s, want %s", c[0], c[1], got, c[2])
		}
	}
	p.PlanIsEmpty()
}

func TestAccDatabaseAndGRPCIgnoreTheEnvironment(t *testing.T) {
	t.Parallel()
	machine := lab.NewMachine(t)
	db := machine.StartPostgres(lab.DatabaseOptions{})
	machine.StartGRPCHealth(50051)
	p := tfcli.New(t, fmt.Sprintf(`
		resource "validate_database" "app" {
			%s
			query        = "SELECT current_database() AS name, current_setting('search_path') <> 'other' AS untouched"
			store_output = true
			max_attempts = 1
		}
		data "validate_database" "no_password" {
			engine    = "postgres"
			host      = %q
			username  = "app"
			plaintext = true
		}
		resource "validate_grpc" "app" {
			host         = "%[2]s:50051"
			plaintext    = true
			max_attempts = 1
		}
		resource "validate_command" "still_inherits" {
			local        = true
			command      = "test $PGSERVICE = absent"
			max_attempts = 1
		}
		`, db.Arguments(), db.Host))
	if !p.CLI.HasWriteOnly() {
		t.Skip("password is write-only")
	}
	p.WriteFile("home/.pgpass", "*:*:*:*:"+db.Password+"\n")
	for name, value := range map[string]string{
		"PGPASSFILE": filepath.Join(p.Dir, "home/.pgpass"), "PGPASSWORD": db.Password, "PGSERVICE": "absent", "PGHOST": "127.0.0.1", "PGPORT": "nonsense",
		"PGDATABASE": "postgres", "PGSSLMODE": "require", "PGOPTIONS": "-c search_path=other", "HTTPS_PROXY": fmt.Sprint("http://", machine.HostPort(1)),
	} {
		p.Setenv(name, value)
	}
	p.Apply()
	state := p.State()
	if got := state.Attribute("validate_database.app", "output.0.result"); got != `[{"name":"app","untouched":true}]` {
		t.Errorf("the result is %s", got)
	}
	if got := state.Attribute("data.validate_database.no_password", "report"); !strings.Contains(got, "login") {
		t.Errorf("a login with no password must be refused, but the report is %q", got)
	}
	if saved, err := os.ReadFile(filepath.Join(p.Dir, "terraform.tfstate")); err != nil || strings.Contains(string(saved), db.Password) {
		t.Errorf("the state is missing, or holds the password: %v", err)
	}
}

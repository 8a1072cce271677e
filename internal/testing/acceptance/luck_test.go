package acceptance

import (
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func TestAccAnOpenPortPassesOnlyOnceAFirewallClosesIt(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	private := bastion.NewMachine()
	private.Listen(22)
	private.LimitConnections(22, 5)
	var dialled atomic.Bool
	checktest.ServeRaw(private.Listen(5432), func(net.Conn) { dialled.Store(true) })
	p := tfcli.New(t, fmt.Sprintf(`
		resource "validate_port" "limited" {
			host      = %[1]q
			port      = 22
			reachable = false
			timeout   = "30s"
			recheck   = "on_change"
			%[2]s
		}
		resource "validate_port" "closing" {
			host      = %[1]q
			port      = 5432
			reachable = false
			recheck   = "on_change"
			%[2]s
		}
		resource "terraform_data" "after_limited" { depends_on = [validate_port.limited] }
		resource "terraform_data" "after_closing" { depends_on = [validate_port.closing] }
		`, private.IP, bastion.StartSSHD().BastionBlock()))
	apply := p.StartApply()
	lab.Eventually(t, "the first dial", dialled.Load)
	private.Reject(5432)
	apply.Wait().Want(1, "unreachable port 22", "want unreachable got accepted")
	if state := p.State(); state.Has("terraform_data.after_limited") || !state.Has("terraform_data.after_closing") {
		t.Error("only the port that was closed may open its gate")
	}
}

func TestAccDatabasesAreReadAsTheirClientsReadThem(t *testing.T) {
	t.Parallel()
	machine, root := lab.NewMachine(t), lab.NewAuthority(t, "Root")
	certificate := root.Issue("db.test")
	primary := machine.StartPostgres(lab.DatabaseOptions{Certificate: &certificate})
	bouncer := machine.StartPgBouncer(primary, "statement")
	// It accepts any login, and answers the query with 2^40 columns.
	broken := checktest.ServeRaw(machine.Listen(3306), func(conn net.Conn) {
		const ok = "\x00\x00\x00\x02\x00\x00\x00"
		for _, packet := range []string{
			"\x00\x0a8\x00\x01\x00\x00\x0012345678\x00\x01\x82", "\x02" + ok, "\x01" + ok, "\x01" + ok, "\x01\xfe\x00\x00\x00\x00\x00\x01\x00\x00",
		} {
			_, _ = io.WriteString(conn, string([]byte{byte(len(packet) - 1), 0, 0})+packet)
			_, _ = conn.Read(make([]byte, 4096))
		}
	})
	_, brokenPort, _ := net.SplitHostPort(broken)
	p := tfcli.New(t, fmt.Sprintf(`
		provider "validate" { recheck = "on_change" }
		data "validate_database" "pooled" {
			%[1]s
			query = "SELECT current_setting('transaction_read_only') AS read_only"
			result { contains = ["off"] }
		}
		resource "validate_tls" "postgres" {
			host     = %[3]q
			starttls = "postgres"
			%[4]s
		}
		resource "validate_tls" "no_starttls" {
			host         = "%[3]s:5432"
			max_attempts = 1
		}
		resource "validate_tls" "untrusted" {
			host         = %[3]q
			starttls     = "postgres"
			max_attempts = 2
		}
		resource "validate_database" "replica" {
			%[2]s
			query        = "SHOW transaction_read_only"
			max_attempts = 2
			result {
				json {
					path   = "$[0].transaction_read_only"
					equals = "on"
				}
			}
		}
		resource "validate_database" "typo" {
			%[2]s
			query = "SELECT * FORM migrations"
		}
		resource "validate_database" "broken" {
			engine       = "mysql"
			host         = "%[3]s:%[5]s"
			username     = "app"
			plaintext    = true
			query        = "SELECT 1"
			max_attempts = 1
		}
		`, bouncer.Arguments(), primary.Arguments(), machine.IP, root.TLSBlock(`server_name = "db.test"`, "legacy = true"), brokenPort))
	p.ApplyFails(`got "off"`, "a syntax error at character 10", "more than 65,535 columns", "set starttls", "a missing intermediate")
	if state := p.State(); !state.Has("validate_tls.postgres") || state.Tainted("validate_tls.postgres") {
		t.Error("the certificate behind STARTTLS must pass")
	}
}

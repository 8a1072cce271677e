package acceptance

import (
	"fmt"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func TestAccHostThatOnlyLooksHealthy(t *testing.T) {
	t.Parallel()
	debian := lab.Workstation(t).Boot(lab.Debian13)
	debian.WriteFile("/etc/cloud/cloud.cfg.d/99-test.cfg", "datasource_list: [NoCloud]\nnetwork: {config: disabled}\n"+
		"cloud_init_modules: []\ncloud_config_modules: []\ncloud_final_modules: [scripts_user]\n", 0o644)
	debian.WriteFile("/var/lib/cloud/seed/nocloud/meta-data", "instance-id: test\n", 0o644)
	debian.WriteFile("/var/lib/cloud/seed/nocloud/user-data", "#cloud-config\npassword: hunter2: [\n", 0o644)
	debian.WriteFile("/etc/cron.d/backup", "0 3 * * * root backup\n", 0o755)
	debian.Shell(`cloud-init init --local || true; cloud-init init || true; cloud-init modules --mode=final || true
		mkdir -m 666 /srv/uploads; usermod -aG sudo plain; echo plain:hunter2 | chpasswd; systemctl start cronie
		systemd-run --unit app -p Restart=always -p StartLimitIntervalSec=0 sh -c '[ -e /srv/mended ] && exec sleep infinity; sleep 2; exit 1'
		until [ $(systemctl show --value -p NRestarts app) -gt 0 ]; do sleep 0.1; done`)
	config := func(accepted string) string {
		return fmt.Sprintf(`resource "validate_host" "web" {
			host     = %q
			triggers = { release = "1" }
			%s
			system {
				cloud_init_done              = true
				cloud_init_accepted_warnings = %s
				os_version                   = ">= 13.0"
			}
			service { name = "app" }
			service {
				name    = "systemd-journald"
				enabled = true
			}
			cron { entry = "0 3 * * * backup" }
			file {
				path        = "/srv/uploads"
				max_mode    = "0775"
				writable_by = ["plain"]
			}
			user {
				name       = "plain"
				not_groups = ["sudo"]
				locked     = true
			}
		}`, debian.Host, debian.SSHBlock(), accepted)
	}
	p := tfcli.New(t, config("null"))
	p.ApplyFails("the user data is not valid YAML", "service app want running", "for its mode, 0755", "want 0775 or stricter got 0666",
		"cannot enter the directory", "want not in sudo got a member", "want locked").WantNot("hunter2", "systemd-journald enabled")

	debian.Shell(`touch /srv/mended; systemctl restart app; chmod 644 /etc/cron.d/backup
		chown plain /srv/uploads; chmod 750 /srv/uploads; gpasswd -d plain sudo; passwd -l plain`)
	p.Configure(config(`["."]`))
	p.Apply("Creation complete")
}

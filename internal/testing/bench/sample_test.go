package bench

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// BenchmarkPeersSample makes 1,000 requests, 10 at a time, through a distant bastion. Our time is that of a
// whole apply, login included. That of curl is the loop's alone, through an "ssh -D" that is already up.
func BenchmarkPeersSample(b *testing.B) {
	bastion, workstation := lab.NewDistantMachine(b, roundTrip), lab.Workstation(b)
	login, private := bastion.StartSSHD().Login, bastion.NewMachine()
	serveText(private.Listen(80), "ok")
	url := "http://" + private.HostPort(80) + "/"

	port := workstation.FreePort()
	workstation.Start("", "ssh", "-F", lab.SSHConfig(b, login), "-N", "-D", strconv.Itoa(port), login.Host)
	workstation.WaitForPort(port)
	loop := fmt.Sprintf("seq 1000 | xargs -P 10 -I {} %s -fsS -o /dev/null --socks5-hostname 127.0.0.1:%d %s", lab.Need(b, "curl"), port, url)

	inTurns(b, applying(b, "validate", ours(b, fmt.Sprintf(`
resource "validate_http" "sampled" {
  url     = %q
  recheck = "on_change"
  %s
  sample { requests = 1000 }
}`, url, login.BastionBlock()))), contender{"curl", func() time.Duration { return timed(func() { workstation.Run("sh", "-c", loop) }) }})
}

package host

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/command"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/http"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/port"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// The blocks of validate_host that dial or run something while the facts are gathered.

type connectBlock struct {
	address   transport.Address
	reachable bool
}

func readConnectBlock(b *args.Block, _ control) connectBlock {
	address := args.Parse(b.Text("host", "The name or IP address to connect to, or `host:port`. The checked host resolves a name.").Required(),
		transport.ParseAddress)
	number := b.Port("port", "The port, unless `host` gives one.")
	if address.Given() && address.Value.Port == 0 && number.Absent() {
		number.Reject("is required, unless host is given as host:port.")
	}
	reachable := b.Bool("reachable", port.UnreachableDoc).Default(true)
	return connectBlock{address: address.Value.OrPort(number.Value), reachable: !isFalse(reachable)}
}

func readHTTPBlock(b *args.Block, _ control) http.Check { return http.Read(b) }

// dialledBlock makes a network kind's probe part of an audit.
func dialledBlock(subject string, address transport.Address, probe engine.Probe) engine.Probe {
	return func(ctx context.Context, at engine.Site) verdict.Attempt {
		at.Address = address
		return within(subject, probe(ctx, at))
	}
}

type commandBlock struct {
	command.Check
	subject string
	index   int
}

// readCommandBlock names a command by its label or position, since its text may hold a secret.
func readCommandBlock(b *args.Block, c control) commandBlock {
	return commandBlock{Check: command.Read(b), subject: named("command", cmp.Or(c.label, strconv.Itoa(b.Position()))), index: b.Position() - 1}
}

// within makes an attempt part of a larger one. Only a block that did not pass
// has its output quoted.
func within(block string, attempt verdict.Attempt) verdict.Attempt {
	for i, finding := range attempt.Findings {
		attempt.Findings[i].Subject = block
		if finding.Subject != transport.ConnectionSubject && !strings.HasPrefix(block, finding.Subject+" ") {
			attempt.Findings[i].Subject += " " + finding.Subject
		}
	}
	if attempt.Passed() {
		attempt.Outputs = nil
	}
	for i, output := range attempt.Outputs {
		attempt.Outputs[i].Name = block + " " + output.Name
	}
	return attempt
}

package host

import (
	"context"
	"fmt"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/command"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// The blocks of validate_host that dial or run something while the facts are gathered.

type connectBlock struct {
	address   transport.Address
	reachable bool
}

func readConnectBlock(b *args.Block) connectBlock {
	address := args.Parse(b.Text("host", "A name, which the checked host resolves, or an IP address, or `host:port`.").Required(), transport.ParseAddress)
	port := b.Port("port", "The port, unless `host` gives one.")
	if address.Given() && address.Value.Port == 0 && port.Absent() {
		port.Reject("is required, unless host is given as host:port.")
	}
	reachable := b.Bool("reachable", "With `false`, every address of the host must refuse the connection, have no route, or stay silent for a whole attempt.").Default(true)
	return connectBlock{address: address.Value.OrPort(port.Value), reachable: !isFalse(reachable)}
}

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
}

func readCommandBlock(b *args.Block) commandBlock {
	check := command.Read(b)
	label := b.Word("label", "Names the command in messages, which never quote its text. Defaults to its position, from 1.")
	return commandBlock{Check: check, subject: named("command", label.Or(fmt.Sprint(b.Position())))}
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

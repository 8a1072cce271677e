// Package port is validate_port.
package port

import (
	"errors"
	"fmt"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
)

// Kind is validate_port.
var Kind = engine.Kind{
	Name: "port",
	Doc:  "Waits until a TCP or UDP port is open and answers, or proves that a TCP port is closed.",
	Observed: []*args.Field{
		{Name: "reachable", Type: args.Bool, Doc: "Whether the port was reached."},
		engine.Output(responseSubject, "What the service sent."),
	},
	Read: read,
}

func read(s engine.Config) engine.Spec {
	port := s.Port("port", "The port to connect to. Required, unless every host is given as `host:port`.")
	targets := s.ReadDialTargets(port)
	protocol := s.Choice("protocol", "The transport protocol. Only an answer shows that a UDP port is open, so `udp` needs `send` and `response`. "+
		"UDP cannot go through a bastion.", "tcp", "udp").Default("tcp")
	reachable := s.Bool("reachable", UnreachableDoc+" If the provider has a bastion, also say where to look from: "+
		"`direct = true` for the machine that runs Terraform, or `direct = false` for the bastion.").Default(true)
	send := s.Text("send", "Text to send once connected, such as `\"PING\\r\\n\"`. No line end is added. By default nothing is sent.").
		Check(func(text string) error {
			if text == "" {
				return errors.New("must not be empty. To send nothing, use null")
			}
			return nil
		})
	response := args.One(s.Block, responseSubject, "Assertions on what the service sends, such as its banner. For UDP that is one datagram. "+
		"For TCP it is everything until the service pauses or closes the connection. While the response is wrong, attempts slow down to one "+
		"in 30 seconds, so that the server does not ban the client, and the right response must then come three times running.", match.Read)

	spec := engine.Spec{Label: targets.Label("port"), Targets: targets}
	if port.Given() {
		spec.Label = targets.Label(fmt.Sprint("port ", port.Value))
	}
	unreachable := reachable.Given() && !reachable.Value
	if protocol.Value == "udp" {
		spec.Label = "UDP " + spec.Label
		switch {
		case unreachable:
			reachable.Reject("cannot be false for UDP, where an open port may be as silent as a closed one.")
		case send.Absent() || response.Absent():
			protocol.Reject(`"udp" needs send and a response block: only an answer shows that a UDP port is open.`)
		case targets.Forwarded:
			protocol.Reject(`"udp" cannot be used with pods, since a port-forward carries only TCP.`)
		case s.HasBastion():
			protocol.Reject(`"udp" cannot go through a bastion, since SSH carries only TCP. Set direct = true, or use validate_command on a host.`)
		}
	}
	if unreachable {
		args.Forbid("with reachable = false", send, response)
		if targets.Forwarded {
			reachable.Reject("cannot be false with pods. A port-forward dials from inside the pod, so it shows nothing of who else can reach the port.")
		} else if s.InheritsBastion() {
			reachable.Reject("= false must say where it looks from, since the provider has a bastion. " +
				"Set direct = true to look from here, or direct = false to look from the bastion.")
		}
		NeedSilence(s.AttemptTimeout)
		spec.Label = "unreachable " + spec.Label
	}
	if args.AllAbsent(send, response) {
		spec.NewProbe = func(*engine.Run, connection.Target) engine.Probe { return NewReachProbe(reachable.Value) }
	} else {
		spec.NewProbe = exchange{network: protocol.Value, send: send.Value, response: response.Value}.newProbe
	}
	return spec
}

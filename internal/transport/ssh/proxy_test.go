package ssh

import (
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

func TestProxyCommandTokensStayText(t *testing.T) {
	hop := Hop{Address: transport.Address{Host: "web", Port: 22}, User: "deploy", ProxyCommand: `sh -c "connect %r@%h '%p' 100%%h"`}
	if got, err := ExpandProxyCommand(hop); err != nil || got != `sh -c "connect deploy@web '22' 100%h"` {
		t.Error(got, err)
	}
	for _, hop.User = range []string{"a b", "$(id)", "a'b", `a"b`, "-x", ""} {
		if got, err := ExpandProxyCommand(hop); err == nil {
			t.Errorf("user %q gave %s", hop.User, got)
		}
	}
}

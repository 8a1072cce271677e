package kubernetes

import (
	"context"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	serverSubject = "API server"
	// unreadyPause spares a server that is starting: /readyz asks etcd each time.
	unreadyPause = 400 * time.Millisecond
)

// serverProbe examines the API server itself.
func serverProbe(client *api.Client) engine.Probe {
	return func(ctx context.Context, _ engine.Site) verdict.Attempt {
		err := client.CheckReady(ctx)
		if api.IsUnready(err) {
			return verdict.Attempt{Findings: []verdict.Finding{verdict.Failed(serverSubject, err)}, Pause: unreadyPause}
		}
		if err == nil {
			err = client.CheckLogin(ctx)
		}
		if err != nil {
			return serverFailure(err)
		}
		attempt := verdict.Attempt{Findings: []verdict.Finding{{Subject: serverSubject, Outcome: verdict.Holds}}}
		attempt.Observe("objects", args.IntValue(0))
		attempt.Observe("values", args.ObjectValue(map[string]args.Value{}))
		return attempt
	}
}

// serverFailure is the attempt in which a request failed that every user may make.
func serverFailure(err error) verdict.Attempt {
	attempt := verdict.Aborted(serverSubject, err)
	attempt.Denied = attempt.Denied || api.IsForbidden(err)
	return attempt
}

// Package kubernetes is validate_kubernetes.
package kubernetes

import (
	"context"
	"fmt"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
)

// Kind is validate_kubernetes.
var Kind = engine.Kind{
	Name: "kubernetes",
	Doc: "Waits until a Kubernetes API server is ready, or until objects in the cluster are: a rollout has finished, a Job is complete, " +
		"a load balancer has its address. It only reads.",
	Observed: []*args.Field{{Name: "objects", Type: args.Number, Doc: "How many objects the `object` blocks selected."}},
	Results:  []*args.Field{{Name: "values", Type: args.StringMap, Doc: "What the `capture` blocks found, by their names."}},
	Read:     read,
}

func read(s engine.Config) engine.Spec {
	cluster := s.ReadCluster()
	captured := map[string]bool{}
	blocks := args.Many(s.Block, "object", "Objects to wait for. All the blocks must hold at once. "+
		"With no block, the check proves that the API server is ready and accepts the credentials.",
		func(b *args.Block) *objectBlock { return readObject(b, captured) }).Value

	label := "Kubernetes API server"
	switch {
	case len(blocks) == 1:
		label = blocks[0].subject
	case len(blocks) > 1:
		label = fmt.Sprintf("%s, and %d more", blocks[0].subject, len(blocks)-1)
	}
	return engine.Spec{Label: label, Targets: cluster.Targets(), NewProbe: func(run *engine.Run, _ connection.Target) engine.Probe {
		client := cluster.NewClient(run.Session)
		run.AtEnd(func(context.Context) { client.Close() })
		if len(blocks) == 0 {
			return serverProbe(client)
		}
		return (&probe{run: run, blocks: blocks, client: client, cache: api.NewCache(client)}).attempt
	}}
}

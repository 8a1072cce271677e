package host

import (
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

func readGroupBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The group's name.").Required().Check(checkAccountName).Value
	exists := b.Bool("exists", "Whether the group must exist. With `false`, there must be no such group.").Default(true)
	gid := b.Int("gid", "The group's numeric id.", 0, args.NoLimit)
	needPresence(exists, gid)

	fact := q.Group(name)
	return factBlock{named("group", name), steadyState(exists.Value, func(in judging) {
		if group, found := find(in, fact, exists.Value); found {
			in.number(gid, group.GID)
		}
	})}
}

package kubernetes

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	api "github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const rediscoveryInterval = time.Second

// probe examines a check's objects. While it waits, it judges what watches tell it. Only objects
// that were listed in the same attempt can open the gate or end the check.
type probe struct {
	run    *engine.Run
	blocks []*objectBlock
	client *api.Client
	cache  *api.Cache

	catalog    api.Catalog
	discovered time.Time
	outdated   bool // The last attempt found a kind missing.
	waiting    bool
	logs       map[logKey]logTail
}

func (p *probe) attempt(ctx context.Context, _ engine.Site) verdict.Attempt {
	fresh := newSnapshot(p.cache.List)
	if p.catalog == nil || p.outdated && time.Since(p.discovered) >= rediscoveryInterval {
		if err := p.discover(ctx, fresh); err != nil {
			return serverFailure(err)
		}
	}
	var found *examination
	if p.waiting {
		found = p.examine(ctx, p.catalog, newSnapshot(p.cache.Recall))
	}
	if found == nil || found.Passed() || found.Final {
		found = p.examine(ctx, p.catalog, fresh)
	}
	p.waiting, p.outdated = !found.Passed(), found.kindMissing
	if p.waiting {
		p.diagnose(ctx, found)
	}
	return found.Attempt
}

// discover asks which kinds there are. The first time, it saves round trips by filling the snapshot
// meanwhile with what will probably be needed.
func (p *probe) discover(ctx context.Context, fresh *snapshot) error {
	var prefetch sync.WaitGroup
	defer prefetch.Wait()
	if p.discovered.IsZero() {
		prefetch.Go(func() {
			engine.Survive(func() verdict.Attempt { return p.examine(ctx, api.CommonKinds(), fresh).Attempt })
		})
	}
	catalog, err := p.client.Discover(ctx)
	p.catalog, p.discovered = catalog, time.Now()
	return err
}

// examination is one look at all the blocks.
type examination struct {
	verdict.Attempt
	run      *engine.Run
	snapshot *snapshot
	now      time.Time
	related  map[api.Query]selected
	values   map[string]args.Value

	kindMissing bool
	unready     []*api.Object
	faults      []podFault
}

func (p *probe) examine(ctx context.Context, catalog api.Catalog, answers *snapshot) *examination {
	e := &examination{run: p.run, snapshot: answers, values: map[string]args.Value{}}
	var blocks []*objectBlock
	var selections []selection
	for _, block := range p.blocks {
		if s, err := block.selection(catalog); err != nil {
			e.cannotTell(block.subject, err)
			e.kindMissing = true
		} else {
			blocks, selections = append(blocks, block), append(selections, s)
		}
	}
	found := e.snapshot.fetch(ctx, selections)

	var related []selection
	for i, s := range selections {
		if len(found[s.Query].objects) == 0 && found[s.Query].err == nil && s.Namespace != "" {
			related = append(related, namespaceOf(s))
		}
		for _, object := range found[s.Query].objects {
			if blocks[i].ready && blocks[i].most > 0 {
				related = append(related, relatedTo(s.Resource, object)...)
			}
		}
	}
	e.related = e.snapshot.fetch(ctx, related)
	e.now = p.client.Now().Add(-time.Since(answers.began)) // No container is credited with time after it was seen.

	count := 0
	for i, s := range selections {
		count += len(found[s.Query].objects)
		e.judgeBlock(ctx, blocks[i], s, found[s.Query])
	}
	e.Observe("objects", args.IntValue(count))
	if e.Passed() {
		e.Observe("values", args.ObjectValue(e.values))
	}
	return e
}

// cannotTell records an error, and what it advises of the next attempt.
func (e *examination) cannotTell(subject string, err error) {
	aborted := verdict.Aborted(subject, err)
	e.Add(aborted.Findings...)
	e.Final, e.Denied, e.RetryAfter = e.Final || aborted.Final, e.Denied || aborted.Denied, max(e.RetryAfter, aborted.RetryAfter)
}

func (e *examination) judgeBlock(ctx context.Context, block *objectBlock, s selection, found selected) {
	if found.err != nil {
		e.cannotTell(block.subject, found.err)
		e.kindMissing = e.kindMissing || api.IsNotFound(found.err)
		return
	}
	count := block.judgeCount(len(found.objects))
	switch {
	case len(found.objects) == 0 && block.least == 0:
		if err := e.proveNamespace(ctx, s); err != nil {
			e.cannotTell(block.subject, err)
			return
		}
	case len(found.objects) == 0 && errors.Is(e.findNamespace(s), errNoNamespace):
		count.Got += ": " + errNoNamespace.Error()
	case block.most == 0:
		count.Got += " (" + listNames(found.objects) + ")"
		e.unready = append(e.unready, found.objects...)
	}
	e.Add(count)
	if block.most == 0 {
		return
	}
	for _, object := range found.objects {
		subject := s.Kind + " " + object.Name()
		if e.run.Sensitive {
			subject = block.subject
		}
		before := len(e.Findings)
		if e.judgeObject(block, subject, s.Resource, object); !verdict.AllHold(e.Findings[before:]) {
			e.unready = append(e.unready, object)
		}
	}
	if count.Outcome == verdict.Holds {
		e.capture(block, s.Resource, found.objects)
	}
}

func (e *examination) capture(block *objectBlock, resource api.Resource, objects []*api.Object) {
	for _, c := range block.captures {
		value, finding := c.find(block.subject, resource, objects)
		if e.run.Alters(value) {
			finding = verdict.Failed(finding.Subject, errors.New("the value holds one of the check's secrets or is over 64 KiB, so it cannot be stored"))
		}
		e.Add(finding)
		e.values[c.name] = args.StringValue(value)
	}
}

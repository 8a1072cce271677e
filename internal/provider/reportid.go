package provider

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
)

// seriesLength is how much of an id the runs of one check share.
const seriesLength = 13

// newRecord names the reports of a resource's new run. Terraform does not say what a
// resource is called, so its label stands for that.
func (o *offer) newRecord(check configured) report.Record {
	series := digest(check.Label())
	return o.recordOf(series[:8] + "-" + series[8:12] + uuid.NewString()[seriesLength:])
}

// recordOf names the reports of the resource with an id.
func (o *offer) recordOf(id string) report.Record {
	return report.Record{Kind: o.kind.TypeName(), ID: id, Series: id[:min(len(id), seriesLength)], InState: true}
}

// statelessRecord names the reports of a check that has no state. Checks share an id only
// if they ask the same of the same machines.
func (o *offer) statelessRecord(check configured, arguments args.Value) report.Record {
	record := report.Record{Kind: o.kind.TypeName()}
	// Data sources have no series, since some are read by the plan and others by the apply.
	if o.form != engine.AsDataSource {
		dir, _ := os.Getwd()
		record.Series = digest(fmt.Sprint(o.form, dir, "\n", check.Route(), "\n", check.Label()))[:seriesLength]
	}
	id := record.Series + digest(fmt.Sprint(o.form, check.Route(), args.WithoutSecrets(o.fields(), arguments)))
	record.ID = o.ids.distinct(id[:32], arguments)
	return record
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// idBook tells apart checks that differ only in their secrets. It numbers them
// as they come, since a digest of a secret would let a reader test guesses.
type idBook struct {
	mu      sync.Mutex
	configs map[string][]args.Value
}

func (b *idBook) distinct(id string, config args.Value) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.configs == nil {
		b.configs = map[string][]args.Value{}
	}
	index := slices.IndexFunc(b.configs[id], config.Equal)
	if index < 0 {
		index = len(b.configs[id])
		b.configs[id] = append(b.configs[id], config)
	}
	if index == 0 {
		return id
	}
	return fmt.Sprintf("%s-%d", id, index+1)
}

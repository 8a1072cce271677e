package provider

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
)

// stableID names the reports of a check that has no state. Checks share it only
// if they ask the same of the same machines.
func (f form) stableID(check configured, config args.Value) string {
	digest := sha256.Sum256(fmt.Append(nil, f.use, check.Route(), args.WithoutSecrets(f.fields(), config)))
	return f.ids.distinct(hex.EncodeToString(digest[:16]), config)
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

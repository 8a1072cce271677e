package redact

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
)

const (
	// maxPiece is the length of the pieces in which a longer form is looked for. It bounds the work at each byte of a text.
	maxPiece = 256
	// headLength is how many of a piece's first bytes lead to its possible lengths.
	headLength = 8
	// minUnfinished is the shortest beginning of a secret that is worth hiding.
	minUnfinished = 3
	// tableCapacity holds some tens of thousands of tokens.
	tableCapacity = 1 << 20
)

// index finds pieces of secrets in a text. A run may capture a new token in every attempt, so it keeps only the
// pieces' heads and hashes, in at most three tables: the first, which has the configuration's secrets, and the two
// latest. A token is thus forgotten only after a whole table of others, long after the attempt that used it.
type index struct {
	mu       sync.RWMutex
	tables   []*table
	capacity int // Of one table, in pieces.
}

type table struct {
	seed        maphash.Seed
	hashes      map[uint64]struct{}
	lengths     map[string][]uint16 // By head. A short piece is its own head.
	headLengths []int
}

func newTable() *table {
	return &table{seed: maphash.MakeSeed(), hashes: map[uint64]struct{}{}, lengths: map[string][]uint16{}}
}

// add keeps the forms of one call together, however many they are.
func (x *index) add(forms []string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.tables) == 0 || len(x.tables[len(x.tables)-1].hashes) >= x.capacity {
		if x.tables = append(x.tables, newTable()); len(x.tables) > 3 {
			x.tables = slices.Delete(x.tables, 1, 2)
		}
	}
	for _, form := range forms {
		for start := 0; start < len(form); start += maxPiece {
			end := min(start+maxPiece, len(form))
			x.tables[len(x.tables)-1].add(form[max(0, end-maxPiece):end]) // The last overlaps the one before, so that it is not short.
		}
	}
}

// read calls search for each table.
func (x *index) read(search func(*table)) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, t := range x.tables {
		search(t)
	}
}

func (t *table) add(piece string) {
	head := piece[:min(len(piece), headLength)]
	t.hashes[maphash.String(t.seed, piece)] = struct{}{}
	if lengths := t.lengths[head]; !slices.Contains(lengths, uint16(len(piece))) {
		t.lengths[strings.Clone(head)] = append(lengths, uint16(len(piece)))
	}
	if !slices.Contains(t.headLengths, len(head)) {
		t.headLengths = append(t.headLengths, len(head))
	}
}

// find reports each piece in a text, also those that overlap.
func (t *table) find(text string, report func(start, end int)) {
	for _, n := range t.headLengths {
		for start := 0; start+n <= len(text); start++ {
			for _, length := range t.lengths[text[start:start+n]] {
				if end := start + int(length); end <= len(text) {
					if _, known := t.hashes[maphash.String(t.seed, text[start:end])]; known {
						report(start, end)
					}
				}
			}
		}
	}
}

// findUnfinished returns the first place from which the rest of a text may be the beginning of a piece.
func (t *table) findUnfinished(text string) (start int, found bool) {
	for start = max(0, len(text)-maxPiece); start+headLength <= len(text); start++ {
		if lengths := t.lengths[text[start:start+headLength]]; len(lengths) > 0 && start+int(slices.Max(lengths)) > len(text) {
			return start, true
		}
	}
	for ; start+minUnfinished <= len(text); start++ {
		for head := range t.lengths {
			if len(head) > len(text)-start && strings.HasPrefix(head, text[start:]) {
				return start, true
			}
		}
	}
	return 0, false
}

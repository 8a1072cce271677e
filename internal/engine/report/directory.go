package report

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2/maybe"
)

const (
	junitExtension   = ".xml"
	jsonExtension    = ".json"
	metricsExtension = ".prom"

	// Records that no resource in state stands behind are kept for so long, and only so many.
	maxRecordAge = 30 * 24 * time.Hour
	maxRecords   = 1000
)

// recordName matches the files that are ours, so that no others are ever removed.
var recordName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(validate_[a-z]+-[0-9a-f-]{32,})\.json$`) })

// Record says whose report it is.
type Record struct {
	Kind, ID string
	// Series, if set, is how the IDs of other runs of the same check begin.
	Series string
	// InState is set for a resource. Its record is current until the resource is destroyed,
	// and any other only until the next run of its series.
	InState bool
}

func (r Record) name() string { return filepath.Base(r.Kind + "-" + r.ID) }

// resourceIDLength tells a resource's ID from those of the other forms.
const resourceIDLength = len("01234567-89ab-cdef-0123-456789abcdef")

// Directory is one process's view of a directory of reports, which others may share.
// A reader sees each file whole, old or new. It is safe for concurrent use.
type Directory struct {
	path   string
	opened time.Time

	mu      sync.Mutex
	scanned bool
	// outdated holds the records that the next run of their series replaces.
	outdated map[string]bool
	// By kind: the records of the resources that this process destroyed, and whether it ran one.
	// Terraform does not say which check replaces which, but it does both in one process.
	destroyed map[string][]string
	ran       map[string]bool
}

// NewDirectory touches nothing yet.
func NewDirectory(path string) *Directory {
	return &Directory{
		path: path, opened: time.Now(),
		outdated: map[string]bool{}, destroyed: map[string][]string{}, ran: map[string]bool{},
	}
}

// Update writes the JSON file of a run that is still waiting.
func (d *Directory) Update(record Record, run Run) error {
	d.claim(record)
	return d.write(record, jsonExtension, renderJSON, run)
}

// Write writes all the files of a run, and removes those that it outdates.
func (d *Directory) Write(record Record, run Run) error {
	d.claim(record)
	// The metrics come first: to another process, a resource's record without them is outdated.
	if err := d.write(record, metricsExtension, renderPrometheus, run); err != nil {
		return err
	}
	if err := errors.Join(d.write(record, junitExtension, renderJUnit, run), d.write(record, jsonExtension, renderJSON, run)); err != nil {
		return err
	}
	if record.Series == "" {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	var replaced []string
	for name := range d.outdated {
		// Another process's resource may have been waiting when the directory was scanned.
		if strings.HasPrefix(name, record.Kind+"-"+record.Series) && !d.isInState(name) {
			replaced = append(replaced, name)
			delete(d.outdated, name)
		}
	}
	if record.InState {
		replaced = append(replaced, d.destroyed[record.Kind]...)
		d.destroyed[record.Kind], d.ran[record.Kind] = nil, true
	}
	return d.removeRecords(replaced...)
}

// Retire removes the metrics of a resource that is destroyed. Its other files record a
// run, and stay unless another run has taken its place.
func (d *Directory) Retire(record Record) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ran[record.Kind] {
		return d.removeRecords(record.name())
	}
	d.destroyed[record.Kind] = append(d.destroyed[record.Kind], record.name())
	return d.remove(record.name() + metricsExtension)
}

func (d *Directory) write(record Record, extension string, render func(Run, string) ([]byte, error), run Run) error {
	if err := os.MkdirAll(d.path, 0o755); err != nil {
		return err
	}
	content, err := render(run, record.ID)
	if err != nil {
		return err
	}
	return maybe.WriteFile(filepath.Join(d.path, record.name()+extension), content, 0o644)
}

// claim keeps a record that this process writes from being taken for an outdated one.
func (d *Directory) claim(record Record) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.scanned {
		d.scanned = true
		d.scan()
	}
	delete(d.outdated, record.name())
}

// scan finds the records that no resource stands behind, and removes the oldest.
func (d *Directory) scan() {
	type found struct {
		name    string
		written time.Time
	}
	var records []found
	entries, _ := os.ReadDir(d.path) // If that fails, so does the write.
	for _, entry := range entries {
		match := recordName().FindStringSubmatch(entry.Name())
		if match == nil || d.isInState(match[1]) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			records = append(records, found{match[1], info.ModTime()})
		}
	}
	slices.SortFunc(records, func(a, b found) int { return b.written.Compare(a.written) })
	for i, record := range records {
		// A day's records all stay, since one configuration may have more checks than the limit.
		if age := time.Since(record.written); age > maxRecordAge || i >= maxRecords && age > 24*time.Hour {
			_ = d.removeRecords(record.name) // They may be another account's.
		} else if record.written.Before(d.opened) { // A later one may be of the same apply, under another provider alias.
			d.outdated[record.name] = true
		}
	}
}

func (d *Directory) removeRecords(names ...string) (failures error) {
	for _, name := range names {
		failures = errors.Join(failures, d.remove(name+junitExtension), d.remove(name+metricsExtension), d.remove(name+jsonExtension))
	}
	return failures
}

func (d *Directory) isInState(name string) bool {
	_, id, _ := strings.Cut(name, "-")
	return len(id) == resourceIDLength && strings.Count(id, "-") == 4 && d.has(name+metricsExtension)
}

func (d *Directory) has(file string) bool {
	_, err := os.Lstat(filepath.Join(d.path, file))
	return err == nil
}

// remove looks first, since a directory that could never be written gives many kinds of error.
func (d *Directory) remove(file string) error {
	if !d.has(file) {
		return nil
	}
	return os.Remove(filepath.Join(d.path, file))
}

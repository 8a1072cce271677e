package kubernetes

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// PollInterval is how long an answer that no watch keeps current is used again.
	PollInterval = time.Second
	// relistInterval bounds the delay that a watch can cause by going quiet, as behind a proxy that buffers it.
	relistInterval = 20 * time.Second
)

// Cache lets a check wait at little cost to the API server. What it recalls may be late, so it
// can show that a check must go on waiting, but never that it has passed.
type Cache struct {
	client  *Client
	mu      sync.Mutex
	entries map[Query]*cacheEntry
}

// NewCache returns an empty cache, whose watches end with the client.
func NewCache(client *Client) *Cache { return &Cache{client: client, entries: map[Query]*cacheEntry{}} }

type cacheEntry struct {
	listed time.Time
	err    error

	mu       sync.Mutex
	listing  listing
	changes  map[string]*Object // By name, since listing.objects was made. Nil for one that is gone.
	watching bool
	stop     context.CancelFunc // Nil until a watch has been tried.
}

// List is [Client.List], and keeps the answer.
func (c *Cache) List(ctx context.Context, q Query) ([]*Object, error) {
	found, err := c.client.list(ctx, q)
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.entries[q]; old != nil && old.stop != nil {
		old.stop()
	}
	c.entries[q] = &cacheEntry{listed: time.Now(), err: err, listing: found, changes: map[string]*Object{}}
	return found.objects, err
}

// Recall returns the last answer to a query with the changes that a watch has told of since.
// Where there is none, or no watch can be had, it lists.
func (c *Cache) Recall(ctx context.Context, q Query) ([]*Object, error) {
	c.mu.Lock()
	entry := c.entries[q]
	if entry != nil && entry.stop == nil && entry.listing.version != "" {
		var watch context.Context
		watch, entry.stop = context.WithCancel(c.client.lifetime)
		entry.watching = true
		go entry.follow(watch, c.client, q, entry.listing.version)
	}
	c.mu.Unlock()
	if entry != nil {
		if objects, current := entry.recall(); current {
			return objects, entry.err
		}
	}
	return c.List(ctx, q)
}

func (e *cacheEntry) recall() (_ []*Object, current bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.changes) > 0 {
		for _, object := range e.listing.objects {
			if _, changed := e.changes[object.Name()]; !changed {
				e.changes[object.Name()] = object
			}
		}
		e.listing.objects = slices.DeleteFunc(slices.Collect(maps.Values(e.changes)), func(o *Object) bool { return o == nil })
		slices.SortFunc(e.listing.objects, func(a, b *Object) int { return cmp.Compare(a.Name(), b.Name()) })
		clear(e.changes)
	}
	age := time.Since(e.listed)
	return e.listing.objects, age < PollInterval || e.watching && age < relistInterval
}

// follow applies a watch's events until it ends, for whatever reason.
func (e *cacheEntry) follow(ctx context.Context, client *Client, q Query, version string) {
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.watching = false
	}()
	r := q.request()
	r.query.Set("watch", "true")
	r.query.Set("resourceVersion", version)
	response, err := client.open(ctx, r)
	if err != nil {
		return
	}
	defer response.Body.Close()
	for events := json.NewDecoder(response.Body); ; {
		var event struct {
			Type   string
			Object *Object
		}
		if events.Decode(&event) != nil || event.Object == nil || !slices.Contains([]string{"ADDED", "MODIFIED", "DELETED"}, event.Type) {
			return
		}
		name := event.Object.Name()
		if event.Type == "DELETED" {
			event.Object = nil
		}
		e.mu.Lock()
		e.changes[name] = event.Object
		e.mu.Unlock()
	}
}

package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	pageSize   = 500
	maxObjects = 50_000
)

// Query selects objects of one resource.
type Query struct {
	Resource
	Namespace string // Empty for all.
	Name      string
	Labels    string // A label selector.
	Fields    string // A field selector, in place of Name.
}

func (q Query) request() request {
	r := request{path: q.path(q.Namespace), query: url.Values{}}
	if q.Labels != "" {
		r.query.Set("labelSelector", q.Labels)
	}
	if q.Name != "" {
		r.query.Set("fieldSelector", fields.OneTermEqualSelector("metadata.name", q.Name).String())
	} else if q.Fields != "" {
		r.query.Set("fieldSelector", q.Fields)
	}
	return r
}

// listing is all that a query selected at one moment.
type listing struct {
	objects []*Object
	version string // Where a watch can begin. Empty if none can.
}

// List returns all that a query selects now, or else an error.
func (c *Client) List(ctx context.Context, q Query) ([]*Object, error) {
	found, err := c.list(ctx, q)
	return found.objects, err
}

func (c *Client) list(ctx context.Context, q Query) (listing, error) {
	found, err := c.listPages(ctx, q)
	if q.Name != "" && (q.Namespace != "" || !q.Namespaced) && refusedWith(err, http.StatusForbidden, http.StatusMethodNotAllowed) {
		return c.getOne(ctx, q) // A role may grant get without list.
	}
	return found, err
}

func (c *Client) listPages(ctx context.Context, q Query) (all listing, _ error) {
	r := q.request()
	r.query.Set("limit", strconv.Itoa(pageSize))
	for {
		page, err := getJSON[struct {
			Kind     string
			Metadata struct{ ResourceVersion, Continue string }
			Items    []*Object
		}](ctx, c, r)
		if err != nil {
			return listing{}, err
		}
		if !strings.HasSuffix(page.Kind, "List") || slices.Contains(page.Items, nil) {
			return listing{}, errNotAPI
		}
		all.objects, all.version = append(all.objects, page.Items...), page.Metadata.ResourceVersion
		if len(all.objects) > maxObjects {
			return listing{}, verdict.GiveUp(fmt.Sprintf("there are more than %d %s to examine", maxObjects, q.Plural), "Select fewer.")
		}
		if page.Metadata.Continue == "" {
			return all, nil
		}
		r.query.Set("continue", page.Metadata.Continue)
	}
}

func (c *Client) getOne(ctx context.Context, q Query) (listing, error) {
	object, err := getJSON[*Object](ctx, c, request{path: q.path(q.Namespace, q.Name)})
	refusal, refused := errors.AsType[*refusalError](err)
	switch {
	case refused && refusal.code == http.StatusNotFound && refusal.Details.Name == q.Name: // Without the name, it is the kind that is unknown.
		return listing{}, nil
	case err != nil:
		return listing{}, err
	case object == nil || object.Metadata.Name != q.Name:
		return listing{}, errNotAPI
	}
	return listing{objects: []*Object{object}}, nil
}

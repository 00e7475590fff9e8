package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bulkhead-run/bulkhead/internal/naming"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

func (r *reader) storageSchema(s *Storage) schema {
	return schema{
		"min_free":  r.size(&s.MinFree, 0),
		"quota":     r.size(&s.Quota, 1),
		"snapshots": count(r, &s.Snapshots, 1),
		"journal": nested(schema{
			"max_age":    r.duration(&s.Journal.MaxAge),
			"max_size":   r.size(&s.Journal.MaxSize, 1),
			"max_output": r.size(&s.Journal.MaxOutput, 1),
		}),
	}
}

func (r *reader) readCapacity(b block) {
	if !naming.Valid(b.label()) {
		r.reportIn(b, fmt.Sprintf("Invalid capacity name %q", b.label()), "A name is "+naming.Rule+".")
	}
	var limit int
	r.read(b, schema{"limit": count(r, &limit, 1)})
	r.require(b, "limit", "Say how many may hold it at once, such as limit = 2.")
	r.config.Capacities[b.label()] = limit
}

func (r *reader) capacityNames(into *[]string) field {
	return typed(r, `a list of names, such as ["gpu"]`, shown, func(names []string) string {
		for _, name := range names {
			if err := r.config.CheckCapacity(name); err != nil {
				return sentence(err)
			}
		}
		*into = names
		return ""
	})
}

// CheckCapacity returns an error unless the config has a capacity pool of that name.
func (c *Config) CheckCapacity(name string) error {
	if _, ok := c.Capacities[name]; ok {
		return nil
	}
	return fmt.Errorf("the config has no capacity block %q. %s", name, suggest.Hint(name, slices.Collect(maps.Keys(c.Capacities))))
}

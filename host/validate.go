package host

import (
	"context"
	"errors"
	"os"
)

// Validate checks a config, and asks the plugin of each enabled backend about its own settings. It touches no data
// directory and starts no sandbox. All the mistakes come back together as [Diagnostics].
func Validate(ctx context.Context, options Options, builtins Builtins) (err error) {
	cfg, _, mistakes := options.load(builtins)
	if cfg == nil {
		return mistakes
	}
	if options.DataDir, err = os.MkdirTemp("", "bulkhead"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(options.DataDir)) }()
	options.OneShot = true
	h, err := newHost(cfg, options)
	if err != nil {
		return err
	}
	h.validating = true
	sound := len(mistakes) == 0
	defer h.Close()

	for _, b := range h.current.Load().backends {
		if !b.Enabled || b.Broken {
			continue
		}
		if sound { // Or a tool block may lack what its server needs.
			_, problems := b.listTools(ctx)
			for _, problem := range problems {
				mistakes = append(mistakes, b.Diagnose([]string{"tools"}, "A tool is missing", problem))
			}
		}
		if mistakes = append(mistakes, b.diagnose(ctx)...); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if len(mistakes) == 0 {
		return nil
	}
	mistakes.Sort()
	return mistakes
}

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/plugintest"
	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// verification is the flags of plugin verify.
type verification struct {
	plugin         plugintest.Plugin
	snippetsFile   string
	strict, asJSON bool
}

func (a *app) pluginVerifyCommand() *cobra.Command {
	var v verification
	cmd := &cobra.Command{
		Use:   "verify BACKEND",
		Short: "Check that a backend's plugin keeps the protocol, and that what it declares is true",
		Long: "Check a plugin in any language across the real wire, in folders of its own. Most checks run a snippet in the\n" +
			"plugin's language. One that lacks its snippet is reported as not run, with what the snippet must do.",
		Example: `  bulkhead plugin verify shell
  bulkhead plugin verify --config config.hcl greet
  bulkhead plugin verify --config config.hcl greet --only cancellation`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeBackends(backendID),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := a.options()
			if err != nil {
				return err
			}
			if err := v.prepare(options, args[0]); err != nil {
				return err
			}
			report, err := plugintest.Verify(cmd.Context(), v.plugin, v.show)
			if err != nil {
				return err
			}
			return v.conclude(report)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&v.snippetsFile, "snippets", "", "read the snippets from `FILE` (default snippets.txt beside the config)")
	flags.StringSliceVar(&v.plugin.Only, "only", nil, "run only this `CHECK`"+repeatable)
	flags.StringVar(&v.plugin.Listen, "listen", "", "put the listener that guests must not reach on `IP` (default 127.0.0.1)")
	flags.Var(durationFlag(&v.plugin.Patience), "patience", "wait at most `D` for each step (default 30s)")
	flags.BoolVar(&v.strict, "strict", false, "also fail if a check is not run")
	jsonFlag(cmd, &v.asJSON, "the outcomes")
	completeWith(cmd, "only", plugintest.Checks()...)
	return cmd
}

func (v *verification) prepare(options host.Options, backend string) (err error) {
	all, err := launches(options)
	if err != nil {
		return err
	}
	var known []string
	for _, launch := range all {
		known = append(known, launch.Backend)
	}
	at := slices.Index(known, backend)
	if at < 0 {
		return sdk.Refuse(sdk.CodeUnknownBackend, "the config enables no backend %q; name the plugin's config with --config. %s",
			backend, suggest.Hint(backend, known))
	}
	launch, p := all[at], &v.plugin
	p.Command, p.Env, p.Dir, p.Pins, p.Attach = launch.Command, launch.Env, launch.Dir, launch.Pins, launch.Attach
	p.Config, p.Access, p.StartTimeout = launch.Config, launch.Access, launch.StartTimeout
	p.Log, p.Mask = options.Logger, launch.Mask
	if p.Attach != "" && p.Patience == 0 {
		p.Patience = launch.StartTimeout // It allows for breakpoints.
	}
	p.Snippets, err = v.snippets(launch)
	return err
}

// snippets returns nil to leave the choice to the kit.
func (v *verification) snippets(launch host.Launch) (plugintest.Snippets, error) {
	if v.snippetsFile != "" {
		return plugintest.ReadSnippets(v.snippetsFile)
	}
	if !launch.Builtin {
		snippets, err := plugintest.ReadSnippets(filepath.Join(launch.Dir, plugintest.SnippetsFile))
		if !errors.Is(err, fs.ErrNotExist) {
			return snippets, err
		}
	}
	if launch.SourceKind != "" {
		return plugintest.Stock(launch.SourceKind), nil
	}
	return nil, nil
}

func (v *verification) show(outcome plugintest.Outcome) {
	if v.asJSON || outcome.Status == plugintest.NotDeclared {
		return
	}
	status := string(outcome.Status)
	if outcome.Status == plugintest.Failed {
		status = strings.ToUpper(status)
	}
	fmt.Printf("%-8s %s\n", status, plain(strings.TrimSuffix(outcome.Check+": "+outcome.Detail, ": ")))
}

func (v *verification) conclude(report plugintest.Report) error {
	failed, notRun := len(report.With(plugintest.Failed)), len(report.With(plugintest.NotRun))
	if v.asJSON {
		if err := printJSON(report); err != nil {
			return err
		}
	} else {
		fmt.Printf("\n%d passed, %d failed, %d not run.\n", len(report.With(plugintest.Passed)), failed, notRun)
		if undeclared := report.With(plugintest.NotDeclared); len(undeclared) > 0 {
			fmt.Printf("Not declared, so not checked: %s.\n", strings.Join(undeclared, ", "))
		}
	}
	if failed > 0 || v.strict && notRun > 0 {
		return exit(exitFailure)
	}
	return nil
}

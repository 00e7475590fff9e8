package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host"
)

// setter is a flag that hands its text to a function.
type setter func(string) error

func (s setter) Set(text string) error { return s(text) }
func (setter) String() string          { return "" }
func (setter) Type() string            { return "value" }

// positive refuses zero, which would mean no limit where the user asked for the tightest.
func positive[T int64 | time.Duration](into *T, parse func(string) (T, error)) setter {
	return func(text string) (err error) {
		if *into, err = parse(text); err == nil && *into <= 0 {
			return errors.New("it must be more than zero")
		}
		return err
	}
}

func durationFlag(into *time.Duration) setter { return positive(into, host.ParseDuration) }

func sizeFlag(into *int64) setter { return positive(into, host.ParseSize) }

func countFlag(into *int64) setter {
	return positive(into, func(text string) (int64, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return 0, errors.New("it must be a whole number")
		}
		return n, nil
	})
}

// pairFlag collects KEY=VALUE. A key that comes again replaces its value, or with a separator adds to it.
func pairFlag(into *map[string]string, separator string) setter {
	return func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("write it as KEY=VALUE")
		}
		if *into == nil {
			*into = map[string]string{}
		}
		if earlier, again := (*into)[key]; again && separator != "" {
			value = earlier + separator + value
		}
		(*into)[key] = value
		return nil
	}
}

func completeWith(cmd *cobra.Command, flag string, choices ...string) {
	completeFrom(cmd, flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func completeFrom(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // It fails only for a flag that does not exist.
}

// completeBackends offers one field of each backend.
func (a *app) completeBackends(field func(host.Backend) string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (choices []string, _ cobra.ShellCompDirective) {
		_ = a.withHost(cmd.Context(), func(h host.API) error { // A broken config offers nothing.
			backends, err := h.Backends(cmd.Context())
			for _, b := range backends {
				if !b.Disabled && !slices.Contains(choices, field(b)) {
					choices = append(choices, field(b))
				}
			}
			return err
		})
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
}

func backendID(b host.Backend) string { return b.ID }

// jsonFlag also has the command's errors printed as JSON.
func jsonFlag(cmd *cobra.Command, into *bool, what string) {
	cmd.Flags().BoolVar(into, "json", false, "print "+what+" as JSON")
}

func dirFlag(cmd *cobra.Command, into *string, name, usage string) {
	cmd.Flags().StringVar(into, name, "", usage)
	_ = cmd.MarkFlagDirname(name) // It fails only for a flag that does not exist.
}

// repeatable ends the usage of a flag that may be given more than once.
const repeatable = "; may be repeated"

func excludeFlag(cmd *cobra.Command, into *[]string) {
	cmd.Flags().StringArrayVar(into, "exclude", nil, "leave out what `GLOB` matches, as in .gitignore"+repeatable)
}

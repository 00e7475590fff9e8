package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/cmd/bulkhead/internal/scaffold"
	"github.com/bulkhead-run/bulkhead/host"
)

func (a *app) pluginCommand() *cobra.Command {
	cmd := group("plugin", "Write, verify and pin a backend plugin")
	cmd.Example = `  bulkhead plugin new greet
  bulkhead plugin verify --config greet/config.hcl greet
  bulkhead plugin pin --config greet/config.hcl`
	cmd.AddCommand(pluginNewCommand(), a.pluginVerifyCommand(), a.pluginPinCommand())
	return cmd
}

func pluginNewCommand() *cobra.Command {
	var clone string
	cmd := &cobra.Command{
		Use:   "new DIR",
		Short: "Write a working plugin in Go, with its test and a config",
		Example: `  bulkhead plugin new greet
  bulkhead plugin new greet --sdk ~/src/bulkhead`,
		Args: takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			program, err := scaffold.Write(args[0], clone)
			if err != nil {
				return err
			}
			if runtime.GOOS == "windows" {
				program += ".exe"
			}
			fmt.Printf(`Wrote a plugin. Its backend is in main.go. To test, build and run it:

  cd %s
  go mod tidy
  go test
  go build -o %s
  bulkhead --config config.hcl exec 'Hello, {{.name}}!{{println}}'
`, shellWord(args[0]), program)
			return nil
		},
	}
	dirFlag(cmd, &clone, "sdk", "build against the clone of Bulkhead at `PATH` (default what this command was built from)")
	return cmd
}

// shellWord quotes a path for a shell, if it needs it.
func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if !strings.ContainsAny(path, " \t\n'\"\\$`!*?[](){}<>|&;#~") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// launches reads the config, and leaves the user's data directory alone.
func launches(options host.Options) (_ []host.Launch, err error) {
	if options.DataDir, err = os.MkdirTemp("", "bulkhead"); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(options.DataDir) }()
	h, err := bulkhead.Open(options)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	return h.Launches(), nil
}

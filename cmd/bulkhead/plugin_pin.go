package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/worker"
	"github.com/bulkhead-run/bulkhead/sdk"
)

func (a *app) pluginPinCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pin [PLUGIN | FILE]...",
		Short: "Print the sha256 setting for a plugin's files as they are now",
		Long: "Print the sha256 setting to put in a plugin block. A plugin stands for the files that its command names, but for\n" +
			"an interpreter outside the config's folder, and for those that it pins already. With no argument, each plugin\n" +
			"of the config gets a setting.",
		Example: `  bulkhead plugin pin --config config.hcl
  bulkhead plugin pin --config config.hcl python lib/helpers.py
  bulkhead plugin pin ./my-plugin`,
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := a.options()
			if err != nil {
				return err
			}
			all, err := launches(options)
			if err != nil {
				return err
			}
			dir := all[0].Dir // A config has at least one backend.
			all = slices.DeleteFunc(all, func(launch host.Launch) bool { return launch.Builtin })
			switch {
			case len(args) > 0:
				return pinNamed(args, all, dir)
			case len(all) == 0:
				return usageError(cmd, "no backend has a plugin block; name a config with --config, or a file")
			}
			return pinEach(all)
		},
	}
}

func pinNamed(args []string, all []host.Launch, dir string) error {
	var files []string
	for _, arg := range args {
		named := func(launch host.Launch) bool { return launch.Plugin == arg || launch.Backend == arg }
		if at := slices.IndexFunc(all, named); at >= 0 {
			files = append(files, filesToPin(all[at])...)
		} else if _, err := os.Stat(arg); err != nil {
			return sdk.Refuse(sdk.CodeNotFound, "%q is neither a plugin of the config's nor a file", arg)
		} else {
			files = append(files, arg)
		}
	}
	return printPins(files, dir)
}

func pinEach(all []host.Launch) error {
	seen := map[string]bool{}
	for _, launch := range all {
		if seen[launch.Plugin] {
			continue
		}
		seen[launch.Plugin] = true
		fmt.Printf("# In plugin %q:\n", launch.Plugin)
		if err := printPins(filesToPin(launch), launch.Dir); err != nil {
			return err
		}
	}
	return nil
}

// filesToPin leaves out the system's interpreter, which changes with each of its updates.
func filesToPin(launch host.Launch) (files []string) {
	interpreted := false
	for _, file := range launch.Files[1:] {
		if info, err := os.Stat(file); err != nil || !info.IsDir() {
			files = append(files, file)
		}
	}
	for _, arg := range launch.Command[1:] {
		interpreted = interpreted || slices.Contains(files, arg) || slices.Contains(files, filepath.Join(launch.Dir, arg))
	}
	if program := launch.Command[0]; !interpreted || !filepath.IsAbs(pinName(program, launch.Dir)) {
		files = append(files, program)
	}
	return files
}

// pinName is relative for a file in the config's folder, or without a config in the current one.
func pinName(file, dir string) string {
	dir, _ = filepath.Abs(dir)
	file, _ = filepath.Abs(file)
	if name, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(name) {
		return filepath.ToSlash(name)
	}
	return file
}

func printPins(files []string, dir string) error {
	literal := strings.NewReplacer("${", "$${", "%{", "%%{")
	var lines []string
	for _, file := range files {
		sum, err := worker.Sum(file)
		if err != nil {
			return err
		}
		lines = append(lines, fmt.Sprintf("  %s = %q\n", literal.Replace(strconv.Quote(pinName(file, dir))), sum))
	}
	slices.Sort(lines)
	_, err := fmt.Printf("sha256 = {\n%s}\n", strings.Join(slices.Compact(lines), ""))
	return err
}

package container

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/container/internal/docker"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox/kit"
)

const (
	driverNative = "native"
	driverDocker = "docker"
)

// Config is the backend's config block. Each setting that lists its values defaults to the first.
type Config struct {
	sandbox.Config
	// Driver is "native" or "docker".
	Driver string `json:"driver"`
	// Toolchains are host folders that guests see read-only at the same path. A bin folder in one is put on PATH.
	Toolchains []string `json:"toolchains"`

	// Image is required by the docker driver, which alone takes the settings from here on.
	Image string `json:"image"`
	// Runtime is "runc" or "runsc".
	Runtime string `json:"runtime"`
	// Pull is "missing", "always" or "never".
	Pull string `json:"pull"`
	// User is who guests run as, in Docker's notation. It defaults to the workspace's owner.
	User string `json:"user"`
	// CPUs caps how many cores a sandbox keeps busy.
	CPUs float64 `json:"cpus"`
	// Agent is the path of bulkhead-agent. It defaults to the one beside this executable.
	Agent string `json:"agent"`
}

// resolve fills in defaults and makes paths absolute.
func (c *Config) resolve(dir string) sdk.Diagnostics {
	mistakes := slices.Concat(
		sandbox.Choose("driver", &c.Driver, driverNative, driverDocker),
		c.Resolve(),
	)
	c.Toolchains = slices.Clone(c.Toolchains)
	for i := range c.Toolchains {
		if err := resolveToolchain(&c.Toolchains[i], dir); err != nil {
			mistakes = append(mistakes, sdk.Diagnostic{
				Path: []string{"toolchains", strconv.Itoa(i)}, Summary: "Invalid toolchain", Detail: err.Error(),
			})
		}
	}
	switch c.Driver {
	case driverDocker:
		mistakes = append(mistakes, c.resolveDocker(dir)...)
	case driverNative:
		mistakes = append(mistakes, c.refuseDocker()...)
	}
	return mistakes
}

func mistake(setting, summary, detail string) sdk.Diagnostics {
	return sdk.Diagnostics{{Path: []string{setting}, Summary: summary, Detail: detail}}
}

func resolveToolchain(folder *string, dir string) (err error) {
	if *folder, err = sandbox.Absolute(*folder, dir); err != nil {
		return err
	}
	for _, own := range []string{"/proc", "/sys", "/dev", "/etc/passwd", kit.Dir, sdk.WorkspaceDir, sdk.TempDir, sdk.HomeDir} {
		covers := strings.HasPrefix(own+"/", strings.TrimSuffix(*folder, "/")+"/")
		if covers || strings.HasPrefix(*folder, own+"/") && own != sdk.TempDir && own != sdk.HomeDir {
			return fmt.Errorf("%s overlaps the sandbox's own %s", *folder, own)
		}
	}
	_, err = os.Stat(*folder)
	return err
}

func (c *Config) resolveDocker(dir string) sdk.Diagnostics {
	mistakes := slices.Concat(
		sandbox.Choose("runtime", &c.Runtime, docker.Runc, docker.Runsc),
		sandbox.Choose("pull", &c.Pull, docker.PullMissing, docker.PullAlways, docker.PullNever),
		sandbox.ResolveAgent(&c.Agent, dir),
	)
	if c.Image == "" {
		mistakes = append(mistakes, mistake("image", "Missing image", "The docker driver needs an image with a shell.")...)
	}
	if c.CPUs != 0 && (c.CPUs < 0.01 || c.CPUs > 1<<16) {
		mistakes = append(mistakes, mistake("cpus", "Invalid cpus", "This is a number of cores, from 0.01 up.")...)
	}
	return mistakes
}

// refuseDocker keeps an operator from believing in an image or a runtime that would not be used.
func (c *Config) refuseDocker() (mistakes sdk.Diagnostics) {
	for _, setting := range []struct {
		name string
		set  bool
	}{
		{"image", c.Image != ""}, {"runtime", c.Runtime != ""}, {"pull", c.Pull != ""},
		{"user", c.User != ""}, {"cpus", c.CPUs != 0}, {"agent", c.Agent != ""},
	} {
		if setting.set {
			mistakes = append(mistakes, mistake(setting.name, "Not a setting of the native driver",
				`Set driver = "docker", or remove `+setting.name+".")...)
		}
	}
	return mistakes
}

// path lists the toolchains' folders of programs.
func (c *Config) path() (folders []string) {
	for _, toolchain := range c.Toolchains {
		if info, err := os.Stat(filepath.Join(toolchain, "bin")); err == nil && info.IsDir() {
			folders = append(folders, filepath.Join(toolchain, "bin"))
		} else if filepath.Base(toolchain) == "bin" {
			folders = append(folders, toolchain)
		}
	}
	return folders
}

// cells reports whether a resident agent makes each exec's sandbox.
func (c *Config) cells() bool { return c.Driver == driverNative && c.Lifecycle == sandbox.PerExec }

package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/report"
)

const pageFile, chartFile = "docs/performance.md", "docs/performance.svg"

// writePage puts a suite's figures in the page, and draws the chart again.
func writePage(suite string, section *report.Section) error {
	saved, err := os.ReadFile(pageFile)
	if err != nil {
		return err
	}
	page, err := report.Replace(string(saved), suite, section.Markdown())
	if err == nil {
		page, err = report.Replace(page, "machine", describeMachine())
	}
	if err != nil {
		return err
	}
	// Growth is Bulkhead beside itself, which would read as losing.
	ratios, _, _ := strings.Cut(page, "<!-- measured: growth")
	return errors.Join(os.WriteFile(pageFile, []byte(page), 0o644), os.WriteFile(chartFile, []byte(report.Chart(ratios)), 0o644))
}

func describeMachine() string {
	find := func(pattern string, command ...string) string {
		output, _ := peers.Output("", command[0], command[1:]...)
		if match := regexp.MustCompile(pattern).FindStringSubmatch(output); match != nil {
			return match[1]
		}
		return "(unknown)"
	}
	version := func(program string) string { return program + " " + find(`(\d+\.\d+)`, program, "--version") }
	return fmt.Sprintf("The machine has %d cores (%s), Linux %s and %s,\nwith %s, %s, %s, %s and %s.",
		runtime.NumCPU(), find(`model name\s*: (.*)`, "cat", "/proc/cpuinfo"), find(`(\d+\.\d+)`, "uname", "-r"),
		find(`PRETTY_NAME="(.*)"`, "cat", "/etc/os-release"), runtime.Version(), version("node"), version("bash"), version("git"), version("curl"))
}

package config

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/bulkhead-run/bulkhead/host/internal/secret"
	"github.com/bulkhead-run/bulkhead/host/internal/tools"
	"github.com/bulkhead-run/bulkhead/internal/naming"
)

// ApproveExec is the entry of approve that stands for every exec.
const ApproveExec = "exec"

// ToolServer is a tool block: an MCP server that the host starts, or reaches at a URL.
type ToolServer struct {
	Name string
	// Program has no command if URL is set.
	Program               Plugin
	URL                   string
	Headers               map[string]string
	Timeout, StartTimeout time.Duration
	// Secrets are those that this block holds.
	Secrets *secret.Masker
}

// GroupRule is what ValidGroup wants, in words.
const GroupRule = `1 to 64 letters, digits, dashes and underscores, and not "` + ApproveExec + `"`

// ValidGroup reports whether a name suits a group of tools.
func ValidGroup(name string) bool {
	return naming.Valid(name) && !strings.Contains(name, ".") && name != ApproveExec
}

// readTool only checks the names of a block that no enabled backend is granted, which need not be installed.
func (r *reader) readTool(b block) {
	server := &ToolServer{Name: b.label(), Timeout: tools.DefaultTimeout, StartTimeout: 30 * time.Second}
	if !ValidGroup(server.Name) {
		r.reportIn(b, fmt.Sprintf("Invalid tool name %q", server.Name), "A name is "+GroupRule+".")
	}
	r.config.ToolGroups = append(r.config.ToolGroups, server.Name)
	settings := r.toolSchema(server)
	if !slices.ContainsFunc(r.config.Backends, func(backend *Backend) bool {
		return slices.ContainsFunc(backend.Tools, func(pattern string) bool { return tools.Covers(pattern, server.Name) })
	}) {
		r.checkNames(b, settings)
		return
	}
	before := len(r.secrets)
	r.read(b, settings)
	server.Secrets = secret.NewMasker(r.secrets[before:])
	switch command, remote := r.wrote(b, "command"), r.wrote(b, "url"); {
	case command == remote:
		r.reportIn(b, "A tool needs a command or a url", `Give one of the two, such as command = ["tracker-mcp"].`)
	case command && r.wrote(b, "headers") || remote && r.wrote(b, "env"):
		r.reportIn(b, "Invalid tool", "env goes with a command, and headers with a url.")
	}
	r.config.ToolServers = append(r.config.ToolServers, server)
}

func (r *reader) toolSchema(server *ToolServer) schema {
	return schema{
		"command":       r.pluginSchema(&server.Program)["command"],
		"env":           r.variables(&server.Program.Env),
		"timeout":       r.duration(&server.Timeout),
		"start_timeout": r.duration(&server.StartTimeout),
		"url": typed(r, "a string", private, func(text string) string {
			if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
				return `This must be a URL such as "https://tracker.example.com/mcp".`
			}
			server.URL = text
			return ""
		}),
		"headers": typed(r, `an object of strings, such as { Authorization = "Bearer ..." }`, private, func(headers map[string]string) string {
			for name, value := range headers {
				if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
					return fmt.Sprintf("%q is not the name of a header, or its value holds a line break.", name)
				}
				if strings.EqualFold(name, "Authorization") {
					r.secrets = append(r.secrets, value[strings.LastIndexByte(value, ' ')+1:])
				}
			}
			server.Headers = headers
			return ""
		}),
	}
}

// toolPatterns takes "*", or a group and a pattern for its tools, or one of the words.
func (r *reader) toolPatterns(into *[]string, words ...string) field {
	return typed(r, `a list of tools, such as ["tracker.*"]`, shown, func(patterns []string) string {
		for _, pattern := range patterns {
			group, name, _ := strings.Cut(pattern, ".")
			if pattern != "*" && !slices.Contains(words, pattern) && (name == "" || !ValidGroup(group)) {
				return fmt.Sprintf(`%q must be a group and a tool, such as "tracker.search" or "tracker.*".`, pattern)
			}
		}
		*into = patterns
		return ""
	})
}

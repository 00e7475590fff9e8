// Package wget is the wget command, for http and https through the host's gateway. It follows Wget 1.21, without its
// recursion.
package wget

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
)

const version = "1.21.3"

// The exit statuses. Of several, the lowest is given, though statusGeneric only if there is no other.
const (
	statusGeneric = 1
	statusUsage   = 2
	statusFile    = 3
	statusNetwork = 4
	statusTLS     = 5
	statusLogin   = 6
	statusServer  = 8
)

// Commands returns wget.
func Commands() []command.Command {
	return []command.Command{{
		Name: "wget", Summary: "download files over HTTP", Usage: "[OPTION]... URL...", FailureStatus: statusUsage,
		Run: run,
	}}
}

// wget is one run.
type wget struct {
	call *command.Call
	options
	log io.Writer
	jar web.Jar
	// document is the file of -O, which takes every body, and documentSize what it held at the start.
	document     io.WriteCloser
	documentSize int64
	body         *web.Body
	status       int
}

func run(ctx context.Context, call *command.Call) error {
	w := &wget{call: call, log: call.Stderr}
	urls, err := w.parse(call)
	if err != nil {
		return err
	}
	if w.logName != "" {
		log, err := web.Create(w.call, w.logName, w.logFlag)
		if err != nil {
			return w.fatal(statusGeneric, err)
		}
		defer log.Close()
		w.log = log
	}
	if urls, err = w.addListed(ctx, urls); err != nil {
		return w.fatal(statusGeneric, err)
	} else if len(urls) == 0 {
		call.Fail(call.UsageErrorf("missing URL"))
		return command.Exit(statusGeneric)
	} else if err := w.readInputs(ctx); err != nil {
		return w.fatal(statusFile, err)
	} else if err := w.openDocument(); err != nil {
		return err
	}
	for i, address := range urls {
		if i > 0 && !web.Sleep(ctx, w.pause) {
			break
		}
		w.fail(w.retrieve(ctx, address))
	}
	if w.document != nil {
		w.fail(w.fileStatus(w.document.Close()))
	}
	w.fail(w.fileStatus(w.saveCookies()))
	return command.Exit(w.status)
}

func (w *wget) fatal(status int, err error) error {
	fmt.Fprintln(w.call.Stderr, command.Message(err))
	return command.Exit(status)
}

func (w *wget) fail(status int) {
	if status != 0 && (w.status <= statusGeneric || status > statusGeneric && status < w.status) {
		w.status = status
	}
}

func (w *wget) fileStatus(err error) int {
	if err == nil {
		return 0
	}
	w.say(brief, "%s\n", command.Message(err))
	return statusFile
}

// say logs a message if the user wants at least that much said.
func (w *wget) say(least verbosity, format string, args ...any) {
	if w.verbosity >= least {
		fmt.Fprintf(w.log, format, args...)
	}
}

func (w *wget) addListed(ctx context.Context, urls []string) ([]string, error) {
	if w.list == "" {
		return urls, nil
	}
	content, err := w.call.ReadInput(ctx, w.list)
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" {
			urls = append(urls, line)
		}
	}
	return urls, err
}

func (w *wget) readInputs(ctx context.Context) error {
	if w.loadCookies != "" {
		text, _ := w.call.ReadInput(ctx, w.loadCookies) // The first run of a script finds none.
		w.jar.Load(string(text), true)
	}
	if !w.hasData {
		return nil
	}
	w.body = &web.Body{}
	if w.dataFile != "" {
		return w.body.AddFile(ctx, w.call, w.dataFile)
	}
	w.body.AddText(w.data)
	return nil
}

func (w *wget) openDocument() (err error) {
	if w.documentName == "" || w.spider {
		return nil
	}
	size, exists := web.RegularSize(w.call, w.documentName)
	flag := os.O_TRUNC
	if exists && w.noClobber {
		w.say(verbose, "File ‘%s’ already there; not retrieving.\n", w.documentName)
		return command.Exit(statusGeneric)
	} else if w.resume {
		flag, w.documentSize = os.O_APPEND, size
	}
	if w.document, err = web.Create(w.call, w.documentName, flag); err != nil {
		return w.fatal(statusGeneric, err)
	}
	return nil
}

func (w *wget) saveCookies() error {
	if w.saveCookiesTo == "" {
		return nil
	}
	return w.jar.Save(w.call, w.saveCookiesTo, w.keepSession)
}

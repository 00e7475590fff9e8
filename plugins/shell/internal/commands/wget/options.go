package wget

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
)

type verbosity int

const (
	quiet verbosity = iota
	brief
	verbose
)

type options struct {
	verbosity     verbosity
	showHeaders   bool
	logName, list string
	logFlag       int

	documentName, prefix                            string
	resume, noClobber, onlyNewer, spider            bool
	suggestedName, finalName, errorBodies, keepTime bool
	saveHeaders                                     bool

	header                         http.Header
	method, data, dataFile         string
	hasData, compressed            bool
	user, password                 string
	loginAtOnce                    bool
	loadCookies, saveCookiesTo     string
	noCookies, keepSession         bool
	tries, maxRedirects            int
	timeout, pause, longestBackoff time.Duration
	retryRefused                   bool
	retryStatuses                  []string
}

func (o *options) parse(call *command.Call) (urls []string, err error) {
	*o = options{
		verbosity: verbose, keepTime: true, tries: 20, maxRedirects: 20, longestBackoff: 10 * time.Second,
		header: http.Header{"User-Agent": {"Wget/" + version}, "Accept": {"*/*"}, "Accept-Encoding": {"identity"}},
	}
	flags := call.Flags()
	flags.Notes = "There is no recursion, and so no -r, -m or -p."
	o.declareOutput(flags)
	o.declareRequest(flags)
	o.declareConduct(flags)
	flags.Func("-h", "show this text", func(string) error { return flags.Help() })
	flags.Func("-V --version", "show the version", func(string) error {
		fmt.Fprintf(call.Stdout, "GNU Wget %s (Bulkhead virtual shell)\n", version)
		return command.Exit(0)
	})
	return flags.Parse()
}

func (o *options) declareOutput(flags *command.Flags) {
	flags.String(&o.documentName, "-O --output-document=FILE",
		"write all that is fetched to FILE, or with - to standard output")
	flags.String(&o.prefix, "-P --directory-prefix=DIR", "put files in DIR")
	flags.String(&o.list, "-i --input-file=FILE", "fetch the URLs that FILE lists")
	flags.Bool(&o.resume, "-c --continue", "finish a partial file")
	flags.Bool(&o.noClobber, "--no-clobber", "skip a file that exists")
	flags.Bool(&o.onlyNewer, "-N --timestamping", "skip one that is no older than the server's")
	flags.Bool(&o.spider, "--spider", "only check that the URL is there")
	flags.Bool(&o.suggestedName, "--content-disposition", "take the name that the server suggests")
	flags.Bool(&o.finalName, "--trust-server-names", "take the name from the URL that redirects lead to")
	flags.Bool(&o.errorBodies, "--content-on-error", "keep the body of an error too")
	flags.Bool(&o.saveHeaders, "--save-headers", "write the response's headers before its body")
	flags.On("--no-use-server-timestamps", "don't give a file the server's time", func() { o.keepTime = false })
	flags.On("-q --quiet", "say nothing but a refusal", func() { o.verbosity = quiet })
	flags.On("--no-verbose", "say one line for each file", func() { o.verbosity = min(o.verbosity, brief) })
	flags.On("-v --verbose", "say more, as is usual", func() { o.verbosity = verbose })
	flags.Func("-n=LETTER", "-nc is --no-clobber, and -nv is --no-verbose", func(letters string) error {
		if strings.Trim(letters, "cvdHp") != "" {
			return fmt.Errorf("illegal option -- `-n%s'", letters)
		}
		o.noClobber = o.noClobber || strings.Contains(letters, "c")
		if strings.Contains(letters, "v") {
			o.verbosity = min(o.verbosity, brief)
		}
		return nil
	})
	flags.Bool(&o.showHeaders, "-S --server-response", "show the response's headers")
	logTo := func(flag int) func(string) error {
		return func(name string) error {
			o.logName, o.logFlag = name, flag
			return nil
		}
	}
	flags.Func("-o --output-file=FILE", "log to FILE", logTo(os.O_TRUNC))
	flags.Func("-a --append-output=FILE", "add the log to FILE", logTo(os.O_APPEND))
	flags.Accept("--show-progress", "accepted; there is no meter")
	flags.Accept("--progress=STYLE", "the same")
}

func (o *options) declareRequest(flags *command.Flags) {
	flags.Func("--header=HEADER", "send a header", o.setHeader)
	flags.Func("-U --user-agent=NAME", "send this User-Agent",
		func(name string) error { return o.setHeader("User-Agent:" + name) })
	flags.Func("--referer=URL", "send this Referer", func(url string) error { return o.setHeader("Referer:" + url) })
	flags.On("--no-cache", "ask for no cached copy", func() {
		o.header.Set("Cache-Control", "no-cache")
		o.header.Set("Pragma", "no-cache")
	})
	flags.Func("--compression=KIND", "with gzip or auto, ask for compression and undo it", func(kind string) error {
		if o.compressed = kind != "none"; o.compressed {
			o.header.Set("Accept-Encoding", "gzip")
		}
		return nil
	})
	flags.String(&o.method, "--method=METHOD", "use METHOD")
	flags.Func("--post-data --body-data=TEXT", "send TEXT, by POST unless --method says otherwise",
		func(text string) error {
			o.data, o.hasData = text, true
			return nil
		})
	flags.Func("--post-file --body-file=FILE", "send FILE", func(name string) error {
		o.dataFile, o.hasData = name, true
		return nil
	})
	flags.String(&o.user, "--user --http-user=NAME", "answer a challenge as this user")
	flags.String(&o.password, "--password --http-password=TEXT", "with this password")
	flags.Bool(&o.loginAtOnce, "--auth-no-challenge", "send them without being asked")
	flags.String(&o.loadCookies, "--load-cookies=FILE", "start with the cookies in FILE")
	flags.String(&o.saveCookiesTo, "--save-cookies=FILE", "save cookies at the end")
	flags.Bool(&o.keepSession, "--keep-session-cookies", "also those that have no expiry")
	flags.Bool(&o.noCookies, "--no-cookies", "use no cookies")
}

func (o *options) setHeader(line string) error {
	name, value, found := strings.Cut(line, ":")
	if value = strings.TrimSpace(value); !found || !httpguts.ValidHeaderFieldName(name) ||
		!httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("--header: Invalid header %q", line)
	}
	o.header.Set(name, value)
	return nil
}

func (o *options) declareConduct(flags *command.Flags) {
	flags.Func("-t --tries=N", "try N times, or with 0 for ever", func(value string) (err error) {
		if o.tries, err = strconv.Atoi(strings.Replace(value, "inf", "0", 1)); err != nil {
			return fmt.Errorf("--tries: Invalid number ‘%s’", value)
		}
		return nil
	})
	seconds := func(p *time.Duration, names, help string) {
		flags.Func(names+"=SECONDS", help, func(value string) (err error) {
			*p, err = web.ParseSeconds(strings.TrimSuffix(value, "s"))
			return err
		})
	}
	seconds(&o.timeout, "-T --timeout --read-timeout", "give up on a try when nothing comes for this long")
	seconds(new(time.Duration), "--connect-timeout --dns-timeout", "accepted; the gateway has limits of its own")
	seconds(&o.pause, "-w --wait", "wait between URLs")
	seconds(&o.longestBackoff, "--waitretry", "wait at most this long between tries")
	flags.Bool(&o.retryRefused, "--retry-connrefused", "also retry after a failure to connect")
	flags.Func("--retry-on-http-error=CODES", "and after these statuses", func(list string) error {
		o.retryStatuses = strings.Split(list, ",")
		return nil
	})
	flags.Int(&o.maxRedirects, "--max-redirect=N", "follow at most N redirects")
	flags.Accept("-4 --inet4-only --no-proxy --no-hsts --no-config --no-http-keep-alive --https-only --no-directories",
		"accepted")
	web.Refusals(flags,
		[]string{"--no-check-certificate", "--ca-certificate=FILE", "--ca-directory=DIR", "--certificate=FILE",
			"--private-key=FILE"},
		[]string{"--proxy-user=NAME", "--proxy-password=TEXT", "--bind-address=ADDRESS"})
	flags.Func("-e --execute=COMMAND", "only robots=off is accepted", func(text string) error {
		if strings.ReplaceAll(text, " ", "") != "robots=off" {
			return fmt.Errorf("-e %s is refused: give an option instead; the host's gateway is the only proxy", text)
		}
		return nil
	})
}

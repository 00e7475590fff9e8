package curl

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
)

// general is the options that hold for a whole run.
type general struct{ silent, showError, verbose, failEarly bool }

// options hold for the URLs up to the next --next.
type options struct {
	// The first output and the first upload belong to the first URL, and so on. An output of "" is the remote name.
	urls, outputs, uploads []string
	globOff                bool

	method, user, bearer, agent, referer, byteRange, since string
	headers, cookies, query                                []string
	// data holds the values of -d, or the parts of -F, which boundary then parts.
	data                        *web.Body
	boundary                    string
	json, get, head, compressed bool

	cookieFiles []string
	cookieJar   string
	junkSession bool

	follow, trusted, autoReferer bool
	keepPost                     [3]bool // after 301, 302 and 303
	maxRedirects                 int
	protocols, redirectProtocols string

	outputDir, dumpHeaders, format, resume                      string
	allRemote, suggestedName, remoteTime, createDirs, noClobber bool
	removeOnError, include, failSilently, failWithBody          bool
	maxSize                                                     int64
	maxTime, retryDelay, retryMaxTime                           time.Duration
	retries                                                     int
	retryAll, retryRefused                                      bool
}

func newOptions() options { return options{agent: "curl/" + version, maxRedirects: 50} }

func (c *curl) parse(ctx context.Context) (groups []*options, err error) {
	o, flags := newOptions(), c.call.Flags()
	endGroup := func(string) error {
		ended := o
		groups, o = append(groups, &ended), newOptions()
		return ended.finish(c.call)
	}
	flags.Strings(&o.urls, "--url=URL", "a URL; {a,b} and [1-9] in one stand for several")
	flags.Bool(&o.globOff, "-g --globoff", "take braces and brackets as they are")
	flags.Func("-: --next", "start afresh, with other options and URLs", endGroup)
	o.declareRequest(ctx, c.call, flags)
	o.declareData(ctx, c.call, flags)
	o.declareOutput(ctx, c.call, flags)
	o.declareConduct(flags)
	c.declareGeneral(flags)
	if err := flags.ParseInOrder(c.call.Args, func(url string) { o.urls = append(o.urls, url) }); err != nil {
		return nil, err
	}
	err = endGroup("")
	return groups, err
}

func (o *options) finish(call *command.Call) error {
	switch sendsData := o.data != nil && (!o.get || o.boundary != ""); {
	case len(o.urls) == 0:
		return call.UsageErrorf("no URL specified")
	case sendsData && (o.head || len(o.uploads) > 0), o.head && len(o.uploads) > 0:
		return errOneMethod
	case o.failSilently && o.failWithBody:
		return errors.New("you must select either --fail or --fail-with-body, not both")
	case o.boundary != "":
		o.data.AddText("--" + o.boundary + "--\r\n")
	case o.data != nil && o.get:
		text, err := o.data.Text(call)
		o.query, o.data = append([]string{text}, o.query...), nil
		return err
	}
	return nil
}

var errOneMethod = errors.New("you can only select one HTTP request method: choose among -d, -F, -T and -I")

func (o *options) declareRequest(ctx context.Context, call *command.Call, flags *command.Flags) {
	flags.String(&o.method, "-X --request=METHOD", "use METHOD")
	flags.On("-I --head", "ask for the headers alone", func() { o.head, o.include = true, true })
	flags.Func("-H --header=HEADER", "send a header, or those in @FILE; 'Name:' removes one", func(header string) error {
		text, err := textOrFile(ctx, call, header)
		if header != text {
			o.headers = append(o.headers, strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n")...)
		} else {
			o.headers = append(o.headers, header)
		}
		return err
	})
	flags.String(&o.agent, "-A --user-agent=NAME", "send this User-Agent")
	flags.Func("-e --referer=URL", "send this Referer; with ';auto', update it at each redirect",
		func(value string) error {
			o.referer, o.autoReferer = strings.CutSuffix(value, ";auto")
			return nil
		})
	flags.String(&o.user, "-u --user=USER:PASSWORD", "use Basic authentication")
	flags.String(&o.bearer, "--oauth2-bearer=TOKEN", "send a bearer token")
	flags.String(&o.byteRange, "-r --range=RANGE", "ask for some bytes, such as 0-99")
	flags.String(&o.since, "-z --time-cond=WHEN", "only if it changed since a date, or since a file did")
	flags.Bool(&o.compressed, "--compressed", "ask for compression, and undo it")
	flags.Func("-b --cookie=DATA", "send NAME=VALUE, or the cookies in a file", func(value string) error {
		if strings.Contains(value, "=") {
			o.cookies = append(o.cookies, value)
		} else {
			o.cookieFiles = append(o.cookieFiles, value)
		}
		return nil
	})
	flags.String(&o.cookieJar, "-c --cookie-jar=FILE", "save cookies at the end")
	flags.Bool(&o.junkSession, "-j --junk-session-cookies", "load no cookie that lacks an expiry")
}

func (o *options) declareOutput(ctx context.Context, call *command.Call, flags *command.Flags) {
	flags.Func("-o --output=FILE", "write to FILE, in which #1 is the URL's first choice", func(name string) error {
		o.outputs = append(o.outputs, name)
		if name == "" {
			return errors.New("option -o: the file's name is empty")
		}
		return nil
	})
	flags.On("-O --remote-name", "write to a file named as in the URL", func() { o.outputs = append(o.outputs, "") })
	flags.Bool(&o.allRemote, "--remote-name-all", "do so for every URL")
	flags.Bool(&o.suggestedName, "-J --remote-header-name", "with -O, take the name that the server suggests")
	flags.Bool(&o.remoteTime, "-R --remote-time", "give the file the server's time")
	flags.String(&o.outputDir, "--output-dir=DIR", "put files in DIR")
	flags.Bool(&o.createDirs, "--create-dirs", "make the folders that a file needs")
	flags.Bool(&o.noClobber, "--no-clobber", "add a number to the name of a file that exists")
	flags.Bool(&o.removeOnError, "--remove-on-error", "leave no partial file")
	flags.Func("-C --continue-at=OFFSET", "resume at OFFSET, or with - at the file's end", func(value string) error {
		_, err := strconv.ParseUint(value, 10, 63)
		o.resume = value
		if value == "-" {
			return nil
		}
		return notNumber("-C", err)
	})
	flags.Bool(&o.include, "-i --include --show-headers", "write the response's headers too")
	flags.String(&o.dumpHeaders, "-D --dump-header=FILE", "write them to FILE")
	flags.Func("-w --write-out=FORMAT", "print values such as %{http_code} at the end", func(value string) (err error) {
		o.format, err = textOrFile(ctx, call, value)
		if o.format != value {
			o.format = withoutNewlines(o.format)
		}
		return err
	})
}

func (o *options) declareConduct(flags *command.Flags) {
	flags.Bool(&o.failSilently, "-f --fail", "for a status of 400 or more, write nothing and exit with 22")
	flags.Bool(&o.failWithBody, "--fail-with-body", "the same, but write the body")
	flags.Bool(&o.follow, "-L --location", "follow redirects")
	flags.On("--location-trusted", "and send credentials to wherever they lead",
		func() { o.follow, o.trusted = true, true })
	flags.Func("--max-redirs=N", "follow at most N", func(value string) (err error) {
		o.maxRedirects, err = strconv.Atoi(value)
		return notNumber("--max-redirs", err)
	})
	for i, spec := range [...]string{"--post301", "--post302", "--post303"} {
		flags.Bool(&o.keepPost[i], spec, "stay with POST after such a redirect")
	}
	flags.String(&o.protocols, "--proto=LIST", "allow only some protocols, as in =https")
	flags.String(&o.redirectProtocols, "--proto-redir=LIST", "the same for redirects")
	flags.Func("--max-filesize=BYTES", "refuse a larger body; k, M or G may follow", func(value string) error {
		var ok bool
		if o.maxSize, ok = size.Parse(value); !ok {
			return notNumber("--max-filesize", strconv.ErrSyntax)
		}
		return nil
	})
	secondsFlag(flags, &o.maxTime, "-m --max-time", "give up on each try after this long")
	secondsFlag(flags, new(time.Duration), "--connect-timeout", "accepted; the gateway has a limit of its own")
	flags.Int(&o.retries, "--retry=N", "try N more times after a timeout or a status such as 503")
	secondsFlag(flags, &o.retryDelay, "--retry-delay", "wait this long between tries")
	secondsFlag(flags, &o.retryMaxTime, "--retry-max-time", "start no try after this long")
	flags.Bool(&o.retryRefused, "--retry-connrefused", "also retry after a failure to connect")
	flags.Bool(&o.retryAll, "--retry-all-errors", "retry after any failure")
}

func (c *curl) declareGeneral(flags *command.Flags) {
	flags.Bool(&c.silent, "-s --silent", "show no error but a refusal")
	flags.Bool(&c.showError, "-S --show-error", "with -s, show errors")
	flags.Bool(&c.verbose, "-v --verbose", "show the headers of requests and responses")
	flags.Bool(&c.failEarly, "--fail-early", "stop at the first URL that fails")
	flags.Accept("-# --progress-bar --no-progress-meter", "accepted; there is no meter")
	flags.Accept("-N --no-buffer", "accepted; output is never held back")
	flags.Accept("-Z --parallel", "accepted; URLs are still fetched in turn")
	flags.Accept("-q --disable", "accepted; no .curlrc is read")
	flags.Accept("--basic", "accepted; it is the only kind")
	flags.Accept("-4 --ipv4 --http1.1 --http2 -1 --tlsv1 --tlsv1.0 --tlsv1.1 --tlsv1.2 --no-keepalive --tcp-nodelay",
		"accepted; the gateway makes the connection")
	flags.Accept("--noproxy=HOSTS", "accepted; all goes through the gateway")
	web.Refusals(flags,
		[]string{"-k --insecure", "--cacert=FILE", "--capath=DIR", "-E --cert=FILE", "--key=FILE", "--pinnedpubkey=KEY",
			"--ciphers=LIST"},
		[]string{
			"-x --proxy=URL", "--preproxy=URL", "--socks4=HOST", "--socks5=HOST", "--socks5-hostname=HOST", "-p --proxytunnel",
			"--resolve=ENTRY", "--connect-to=ENTRY", "--dns-servers=LIST", "--doh-url=URL", "--interface=NAME",
			"--unix-socket=PATH", "--abstract-unix-socket=PATH", "--request-target=PATH", "--path-as-is",
		})
	flags.Func("-h", "show this text", func(string) error { return flags.Help() })
	flags.Func("-V --version", "show the version", func(string) error {
		fmt.Fprintf(c.call.Stdout, "curl %s (Bulkhead virtual shell)\n", version)
		fmt.Fprintln(c.call.Stdout, "Protocols: http https\nFeatures: brotli libz SSL zstd")
		return command.Exit(0)
	})
}

func secondsFlag(flags *command.Flags, p *time.Duration, names, help string) {
	flags.Func(names+"=SECONDS", help, func(value string) (err error) {
		*p, err = web.ParseSeconds(value)
		return notNumber(strings.Fields(names)[0], err)
	})
}

func notNumber(flag string, err error) error {
	if err != nil {
		return fmt.Errorf("option %s: expected a proper numerical parameter", flag)
	}
	return nil
}

// allows reports whether a list such as "=https" or "-all,+https" leaves a protocol allowed.
func allows(list, protocol string) bool {
	allowed := true
	for item := range strings.SplitSeq(strings.ToLower(list), ",") {
		if name := strings.TrimLeft(item, "+-="); name == protocol || name == "all" {
			allowed = item[0] != '-'
		} else if strings.HasPrefix(item, "=") {
			allowed = false
		}
	}
	return allowed
}

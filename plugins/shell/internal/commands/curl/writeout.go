package curl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
)

// writeOut prints the format of -w.
func (t *transfer) writeOut(f *failure) {
	if t.format == "" {
		return
	}
	defer func() { _ = t.call.Stdout.Flush() }() // The error is sticky.
	values := t.variables(cmp.Or(f, &failure{}))
	var out io.Writer = t.call.Stdout
	for rest := t.format; rest != ""; {
		var text, name string
		switch text, name, rest = t.nextPiece(rest); name {
		case "":
		case "stdout":
			out = t.call.Stdout
		case "stderr":
			_ = t.call.Stdout.Flush() // The error is sticky.
			out = t.call.Stderr
		case "onerror":
			if f == nil {
				return
			}
		case "json":
			text = asJSON(values)
		case "header_json":
			headers := map[string][]string{}
			for name, list := range t.response.Header {
				headers[strings.ToLower(name)] = list
			}
			text = asJSON(headers)
		case "http_code", "response_code", "http_connect":
			text = fmt.Sprintf("%03d", values[name])
		default:
			if value, known := values[name]; !known {
				t.call.Warnf("unknown --write-out variable: '%s'", name)
			} else if value != nil {
				text = fmt.Sprint(value)
			}
		}
		_, _ = io.WriteString(out, text)
	}
}

// nextPiece takes either some text or the name of a variable from the start of a format.
func (t *transfer) nextPiece(format string) (text, variable, rest string) {
	for _, escape := range [...][2]string{{`\n`, "\n"}, {`\r`, "\r"}, {`\t`, "\t"}, {"%%", "%"}} {
		if rest, found := strings.CutPrefix(format, escape[0]); found {
			return escape[1], "", rest
		}
	}
	for _, opening := range [...]string{"%{", "%header{"} {
		if inner, found := strings.CutPrefix(format, opening); found {
			name, rest, closed := strings.Cut(inner, "}")
			if !closed {
				return format, "", ""
			} else if opening == "%{" {
				return "", name, rest
			}
			return t.response.Header.Get(name), "", rest
		}
	}
	return format[:1], "", format[1:]
}

func asJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It holds only strings and numbers.
	return strings.TrimSuffix(text.String(), "\n")
}

// variables returns what -w can show. What only the gateway knows, such as an address, is empty or zero.
func (t *transfer) variables(f *failure) map[string]any {
	seconds := func(d time.Duration) json.Number { return json.Number(fmt.Sprintf("%.6f", d.Seconds())) }
	speed := func(n int64) int64 { return int64(float64(n) / max(t.total.Seconds(), 1e-6)) }
	var sent int64
	if t.body != nil {
		sent = max(t.body.Size, 0)
	}
	code := t.response.StatusCode
	values := map[string]any{
		"url": t.address, "urlnum": t.number, "url_effective": t.address, "method": cmp.Or(t.method, t.verb),
		"scheme": "", "referer": t.from, "redirect_url": "", "num_redirects": t.redirects, "filename_effective": "",

		"http_code": code, "response_code": code, "exitcode": f.status, "errormsg": f.message,
		"content_type": t.response.Header.Get("Content-Type"), "num_headers": len(web.Head(t.response)) - 1,
		"http_version": cmp.Or(strings.TrimPrefix(t.response.Proto, "HTTP/"), "0"),

		"size_download": t.received, "size_upload": sent, "size_header": t.headSize,
		"speed_download": speed(t.received), "speed_upload": speed(sent), "time_total": seconds(t.total),
		"time_redirect": seconds(t.redirectTime), "time_starttransfer": seconds(t.answerTime),

		"time_namelookup": seconds(0), "time_connect": seconds(0), "time_appconnect": seconds(0),
		"time_pretransfer": seconds(0), "http_connect": 0, "num_connects": 0, "ssl_verify_result": 0,
		"remote_ip": "", "remote_port": 0, "local_ip": "", "local_port": 0,
	}
	if t.url != nil {
		values["url_effective"], values["scheme"] = t.url.String(), strings.ToUpper(t.url.Scheme)
		if next, _ := web.Redirection(t.url, t.response); next != nil {
			values["redirect_url"] = next.String()
		}
	}
	if t.sink != nil && t.sink.name != "-" {
		values["filename_effective"] = t.sink.name
	}
	for name, value := range values {
		if value == "" {
			values[name] = nil
		}
	}
	return values
}

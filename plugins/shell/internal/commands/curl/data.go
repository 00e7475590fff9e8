package curl

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"path"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
)

func (o *options) declareData(ctx context.Context, call *command.Call, flags *command.Flags) {
	data := func(spec, help, separator string, add func(value string) error) {
		flags.Func(spec+"=DATA", help, func(value string) error {
			if o.boundary != "" {
				return errOneMethod
			} else if o.data == nil {
				o.data = &web.Body{}
			} else if o.data.Size > 0 {
				o.data.AddText(separator)
			}
			return add(value)
		})
	}
	addBinary := func(value string) error {
		if name, isFile := strings.CutPrefix(value, "@"); isFile {
			return unreadable(o.data.AddFile(ctx, call, name))
		}
		o.data.AddText(value)
		return nil
	}
	data("-d --data --data-ascii", "post DATA, or @FILE without its newlines", "&", func(value string) error {
		text, err := textOrFile(ctx, call, value)
		if text != value {
			text = withoutNewlines(text)
		}
		o.data.AddText(text)
		return err
	})
	data("--data-binary", "post DATA, or @FILE as it is", "&", addBinary)
	data("--data-raw", "post DATA, even if it starts with @", "&", func(value string) error {
		o.data.AddText(value)
		return nil
	})
	data("--data-urlencode", "post TEXT, NAME=TEXT or NAME@FILE, encoded", "&", func(value string) error {
		text, err := encodeField(ctx, call, value)
		o.data.AddText(text)
		return err
	})
	data("--json", "post DATA or @FILE as JSON", "", func(value string) error {
		o.json = true
		return addBinary(value)
	})
	flags.Bool(&o.get, "-G --get", "put the data in the query instead")
	flags.Func("--url-query=DATA", "add to the query, as --data-urlencode would", func(value string) (err error) {
		text, verbatim := strings.CutPrefix(value, "+")
		if !verbatim {
			text, err = encodeField(ctx, call, value)
		}
		o.query = append(o.query, text)
		return err
	})
	flags.Func("-F --form=NAME=VALUE",
		"post a form; @FILE attaches a file and <FILE reads one; ;type= and ;filename= may follow",
		func(value string) error { return o.addField(ctx, call, value, false) })
	flags.Func("--form-string=NAME=TEXT", "the same, with the text as it is",
		func(value string) error { return o.addField(ctx, call, value, true) })
	flags.Strings(&o.uploads, "-T --upload-file=FILE", "put FILE")
}

// unreadable makes an error of reading an option's file fatal. curl 7 would go on and send nothing in its place.
func unreadable(err error) error {
	if err != nil {
		return failf(statusRead, "Failed to open %s", command.Message(err))
	}
	return nil
}

// textOrFile returns a value or, if it is @FILE, what that holds.
func textOrFile(ctx context.Context, call *command.Call, value string) (string, error) {
	name, isFile := strings.CutPrefix(value, "@")
	if !isFile {
		return value, nil
	}
	content, err := call.ReadInput(ctx, name)
	return string(content), unreadable(err)
}

func withoutNewlines(text string) string {
	return strings.NewReplacer("\r", "", "\n", "").Replace(text)
}

func encodeField(ctx context.Context, call *command.Call, value string) (field string, err error) {
	name, content, assigned := strings.Cut(value, "=")
	if at := strings.IndexByte(value, '@'); !assigned && at >= 0 {
		name = value[:at]
		content, err = textOrFile(ctx, call, value[at:])
	} else if !assigned {
		name, content = "", value
	}
	return strings.TrimPrefix(name+"="+url.QueryEscape(content), "="), err
}

// field is one part of a form.
type field struct {
	name, value, filename, kind string
	// source is '@' for a file that is attached, '<' for one that gives the text, and otherwise 0.
	source  byte
	headers []string
}

func (o *options) addField(ctx context.Context, call *command.Call, text string, literal bool) error {
	if o.data == nil {
		o.data, o.boundary = &web.Body{}, strings.Repeat("-", 14)+rand.Text()
	} else if o.boundary == "" {
		return errOneMethod
	}
	name, value, assigned := strings.Cut(text, "=")
	if !assigned {
		return errors.New("option -F: a field is written NAME=VALUE")
	}
	f := field{name: name, value: value}
	if !literal {
		if err := f.parseValue(); err != nil {
			return err
		}
	}
	o.data.AddText("--" + o.boundary + "\r\n" + f.head())
	if f.source == 0 {
		o.data.AddText(f.value)
	} else if err := o.data.AddFile(ctx, call, f.value); err != nil {
		return unreadable(err)
	}
	o.data.AddText("\r\n")
	return nil
}

// parseValue takes apart a value such as @photo;type=image/png;filename="a;b".
func (f *field) parseValue() error {
	rest := f.value
	if strings.IndexAny(rest, "@<") == 0 {
		f.source, rest = rest[0], rest[1:]
	}
	f.value, rest = cutWord(rest)
	if f.source == '@' {
		f.filename = path.Base(f.value)
	}
	for rest != "" {
		key, after, _ := strings.Cut(strings.TrimLeft(rest[1:], " "), "=")
		var word string
		switch word, rest = cutWord(after); {
		case key == "type":
			f.kind = word
		case key == "filename":
			f.filename = word
		case key == "headers":
			f.headers = append(f.headers, word)
		case f.kind != "" && word != "":
			f.kind += ";" + key + "=" + word
		default: // curl would drop the rest of the text, with a warning that -s hides.
			return errors.New("option -F: a semicolon ends the value of " + f.name + "; quote the value, or use --form-string")
		}
	}
	return nil
}

// cutWord returns the text up to a semicolon, or within double quotes, and the rest from that semicolon on.
func cutWord(text string) (word, rest string) {
	if strings.HasPrefix(text, `"`) {
		var quoted []byte
		for i := 1; i < len(text); i++ {
			if text[i] == '"' && (i+1 == len(text) || text[i+1] == ';') {
				return string(quoted), text[i+1:]
			}
			if text[i] == '\\' && i+1 < len(text) && (text[i+1] == '"' || text[i+1] == '\\') {
				i++
			}
			quoted = append(quoted, text[i])
		}
	}
	word, _, _ = strings.Cut(text, ";")
	return word, text[len(word):]
}

func (f *field) head() string {
	escape := strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace
	lines := []string{`Content-Disposition: form-data; name="` + escape(f.name) + `"`}
	if f.filename != "" {
		lines[0] += `; filename="` + escape(f.filename) + `"`
	}
	if f.source == '@' && f.value != "-" {
		f.kind = cmp.Or(f.kind, typeOf(f.filename), typeOf(f.value), "application/octet-stream")
	}
	if f.kind != "" {
		lines = append(lines, "Content-Type: "+f.kind)
	}
	return strings.Join(append(lines, f.headers...), "\r\n") + "\r\n\r\n"
}

// typeOf knows only the extensions that curl does.
func typeOf(name string) string {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".gif", ".png", ".jpeg":
		return "image/" + extension[1:]
	case ".jpg":
		return "image/jpeg"
	case ".svg":
		return "image/svg+xml"
	case ".txt":
		return "text/plain"
	case ".htm", ".html":
		return "text/html"
	case ".pdf", ".xml":
		return "application/" + extension[1:]
	}
	return ""
}

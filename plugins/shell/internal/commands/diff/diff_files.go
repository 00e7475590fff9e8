package diff

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"
)

// document is the content of one side.
type document struct {
	name     string
	modified time.Time
	lines    []string
}

func (d *differ) compareFiles(pair [2]side, operands bool) error {
	var inputs [2]*command.Input
	for i, s := range pair {
		if s.absent {
			s.path = "/dev/null"
		}
		in, err := d.call.Open(d.ctx, s.path)
		if err != nil {
			d.fail(s.path, err)
			return nil
		}
		defer in.Close()
		inputs[i] = in
	}
	names := [2]string{pair[0].path, pair[1].path}
	copy(names[:], d.labels)
	same, known := pair[0].path == "-" && pair[1].path == "-", false
	var err error
	if pair[0].path != "-" && pair[1].path != "-" && inputs[0].Seekable() && inputs[1].Seekable() {
		same, err = sameBytes(d.ctx, inputs[0], inputs[1])
		known = err == nil
	}
	exact := d.likeness == (likeness{}) && !d.ignoreBlank && d.ignored == nil && !d.stripReturns
	if known && !same && (d.brief && exact || d.startsBinary(inputs[0]) || d.startsBinary(inputs[1])) {
		d.reportWhole(names)
		return nil
	}
	if err == nil && (!same || d.showsEverything()) {
		same, err = d.compareContent(pair, inputs, names, operands)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Op == "read" {
		d.fail(pathErr.Path, err)
		return nil
	}
	if same && d.reportSame {
		fmt.Fprintf(d.call.Stdout, "Files %s and %s are identical\n", names[0], names[1])
	}
	return err
}

// binaryProbe is how much of a file is searched for a NUL.
const binaryProbe = 4096

func (d *differ) startsBinary(file io.ReaderAt) bool {
	head := make([]byte, binaryProbe)
	n, _ := file.ReadAt(head, 0) // It has just been read, and will be again.
	return !d.asText && bytes.IndexByte(head[:n], 0) >= 0
}

// reportWhole says that files differ, and not how.
func (d *differ) reportWhole(names [2]string) {
	if d.brief {
		d.differs("Files %s and %s differ", names[0], names[1])
	} else {
		d.differs("Binary files %s and %s differ", names[0], names[1])
	}
}

func (d *differ) load(s side, in *command.Input) (doc document, text string, err error) {
	var content strings.Builder
	doc = document{name: s.path, modified: time.Now()}
	if _, info := in.Regular(); info != nil {
		doc.modified = info.ModTime()
		content.Grow(int(min(info.Size(), 1<<30)))
	} else if s.absent {
		doc.modified = time.Unix(0, 0)
	}
	err = lines.Copy(&content, in)
	text = content.String()
	if d.stripReturns {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return doc, text, err
}

func (d *differ) compareContent(
	pair [2]side, inputs [2]*command.Input, names [2]string, operands bool,
) (same bool, err error) {
	var docs [2]document
	var texts [2]string
	binary := false
	for i, in := range inputs {
		if docs[i], texts[i], err = d.load(pair[i], in); err != nil {
			return false, err
		}
		binary = binary || !d.asText && strings.IndexByte(texts[i][:min(len(texts[i]), binaryProbe)], 0) >= 0
	}
	if binary {
		if same = texts[0] == texts[1]; !same {
			d.reportWhole(names)
		}
		return same, nil
	}
	docs[0].lines, docs[1].lines = splitLines(texts[0]), splitLines(texts[1])
	changes, err := changesBetween(d.ctx, [2][]string{docs[0].lines, docs[1].lines}, d.likeness, d.context)
	same = true
	for i := range changes {
		changes[i].ignorable = d.isIgnorable(docs, changes[i])
		same = same && changes[i].ignorable
	}
	switch {
	case err != nil || same && !d.showsEverything():
		return same, err
	case d.brief && !same:
		d.reportWhole(names)
	case !d.brief:
		if !operands {
			fmt.Fprintf(d.out, "diff%s %s %s\n", d.switches, quoteName(names[0]), quoteName(names[1]))
		}
		d.print(docs, changes)
		if !same {
			d.status = max(d.status, statusDifferent)
		}
	}
	return same, nil
}

func (d *differ) isIgnorable(docs [2]document, c change) bool {
	for i, doc := range docs {
		for _, line := range doc.lines[c.start[i]:c.end[i]] {
			line = strings.TrimSuffix(line, "\n")
			if (!d.ignoreBlank || len(d.appendKey(nil, line)) > 0) &&
				(d.ignored == nil || !d.ignored.Match(regex.View(line))) {
				return false
			}
		}
	}
	return true
}

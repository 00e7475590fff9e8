package diff

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
)

var errNotRegular = errors.New("not a regular file")

// read returns a file's content and mode, or with an error, the mode for a new file.
func (p *patcher) read(name string) (content string, mode fs.FileMode, err error) {
	mode = 0o666 &^ p.call.Umask()
	if content, ok := p.pretended[name]; ok {
		return content, mode, nil
	}
	info, err := p.files.Lstat(name)
	if err != nil {
		return "", mode, err
	}
	if !info.Mode().IsRegular() {
		return "", mode, errNotRegular
	}
	data, err := p.files.ReadFile(name)
	return string(data), info.Mode(), err
}

func (p *patcher) write(name, content string, mode fs.FileMode) error {
	if p.dryRun {
		p.pretended[name] = content
		return nil
	}
	err := p.files.MkdirAll(path.Dir(name), 0o777&^p.call.Umask())
	if err == nil {
		err = replace.File(p.files, name, mode, func(file io.Writer) error {
			_, err := io.WriteString(file, content)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("**** Can't write file %s : %s", quote.Word(name), command.Reason(err))
	}
	return nil
}

// add appends to a file that starts empty in each run, such as that of -o. It may be a device.
func (p *patcher) add(name, content string) error {
	if p.dryRun {
		return nil
	}
	if name != "-" {
		name = p.files.Abs(name)
		p.saved[name] += content
		content = p.saved[name]
	}
	return replace.Buffered(p.call, name, func(out *bufio.Writer) error {
		_, err := out.WriteString(content)
		return err
	})
}

func (p *patcher) keepOriginal(name, content string, mode fs.FileMode) error {
	name += p.suffix
	if _, kept := p.saved[name]; kept {
		return nil
	}
	p.saved[name] = ""
	return p.write(name, content, mode)
}

func (p *patcher) store(f *filePatch, source, destination, content string, mode fs.FileMode) error {
	switch {
	case p.output != "":
		return p.add(p.output, content)
	case content == "" && (f.absent[1] || p.removeEmpty):
		return p.remove(source)
	case f.absent[1]:
		p.status = statusDifferent
		p.say("Not deleting file %s as content differs from patch\n", quote.Word(source))
	}
	if err := p.write(destination, content, mode); err != nil || f.moved != "rename" || source == destination {
		return err
	}
	return p.remove(source)
}

// remove also takes away the directories that it leaves empty.
func (p *patcher) remove(name string) error {
	if p.dryRun {
		return nil
	}
	if err := p.files.Unlink(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("**** Can't remove file %s : %s", quote.Word(name), command.Reason(err))
	}
	for dir := path.Dir(name); dir != "." && p.files.Rmdir(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}

// reportRejects counts the hunks that were not applied, and saves them beside the named file, if there is one.
func (p *patcher) reportRejects(f *filePatch, rejected []hunk, fate, name string) error {
	if len(rejected) == 0 {
		return nil
	}
	p.status = statusDifferent
	p.tell("%d out of %s %s", len(rejected), counted(len(f.hunks), "hunk"), fate)
	if name == "" || p.dryRun || p.rejectFile == "-" {
		p.tell("\n")
		return nil
	}
	file := cmp.Or(p.rejectFile, cmp.Or(p.output, name)+".rej")
	p.tell(" -- saving rejects to file %s\n", quote.Word(file))
	var text strings.Builder
	l := layout{out: bufio.NewWriter(&text)}
	for i, mark := range [2]string{"---", "+++"} {
		_, stamp := splitTitle(f.titles[i])
		fmt.Fprintln(l.out, mark, strings.TrimSuffix(cmp.Or(p.localName(f.names[i]), "/dev/null")+"\t"+stamp, "\t"))
	}
	for _, h := range rejected {
		span := change{start: h.start, end: [2]int{h.start[0] + len(h.side(0)), h.start[1] + len(h.side(1))}}
		fmt.Fprintln(l.out, span.unifiedRanges()+h.heading)
		for _, e := range h.edits {
			l.printLines(string(e.mark), "", []string{e.text})
		}
	}
	return cmp.Or(l.out.Flush(), p.add(file, text.String()))
}

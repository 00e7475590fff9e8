package web

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// ErrSentAlready is the error for sending a stream a second time.
var ErrSentAlready = errors.New("the upload came from a stream, and can't be sent again")

// Body is the body of a request: text and files one after another, or else a stream. The zero value is empty.
type Body struct {
	// Size is -1 for a stream.
	Size int64

	parts  []part
	stream io.Reader
	sent   bool
}

// part is text, or the start of a regular file.
type part struct {
	text, file string
	size       int64
}

// Stream returns a body of unknown size, which can be sent once.
func Stream(source io.Reader) *Body { return &Body{Size: -1, stream: source} }

// AddText adds text.
func (b *Body) AddText(text string) {
	b.parts, b.Size = append(b.parts, part{text: text}), b.Size+int64(len(text))
}

// AddFile adds a file, or standard input for "-". A regular file is read as it is sent, and anything else now.
func (b *Body) AddFile(ctx context.Context, call *command.Call, name string) error {
	if size, regular := RegularSize(call, name); regular {
		b.parts, b.Size = append(b.parts, part{file: name, size: size}), b.Size+size
		return call.Files().Access(name, confined.Readable)
	}
	content, err := call.ReadInput(ctx, name)
	b.AddText(string(content))
	return err
}

// RegularSize returns the size of what an operand names, if that is a regular file.
func RegularSize(system command.System, name string) (size int64, regular bool) {
	info, err := system.Files().Stat(name)
	if name == "-" || err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	return info.Size(), true
}

// Text returns all of a body that is no stream.
func (b *Body) Text(system command.System) (string, error) {
	content, err := io.ReadAll(b.open(system))
	return string(content), err
}

// open reads the parts on a goroutine, which ends when the result is closed or has been read.
func (b *Body) open(system command.System) io.ReadCloser {
	if len(b.parts) == 1 && b.parts[0].file == "" {
		return io.NopCloser(strings.NewReader(b.parts[0].text))
	}
	reader, writer := io.Pipe()
	go func() {
		var err error
		for i := 0; i < len(b.parts) && err == nil; i++ {
			err = b.parts[i].writeTo(writer, system)
		}
		writer.CloseWithError(err)
	}()
	return reader
}

func (p part) writeTo(to io.Writer, system command.System) error {
	if p.file == "" {
		_, err := io.WriteString(to, p.text)
		return err
	}
	file, err := system.Files().Open(p.file)
	if err != nil {
		return err
	}
	defer file.Close()
	_, readErr, writeErr := Copy(to, io.LimitReader(file, p.size))
	return errors.Join(readErr, writeErr)
}

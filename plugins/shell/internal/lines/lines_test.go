package lines

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestLinesOfAnyLengthSurviveAnyReads(t *testing.T) {
	want := []string{"a", "", strings.Repeat("long", bufferSize), "b", "unterminated"}
	text := strings.Join(want, ",")
	for _, cut := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.OneByteReader, iotest.DataErrReader} {
		var got []string
		err := Each(cut(strings.NewReader(text)), ',', func(line []byte, terminated bool) error {
			if got = append(got, string(line)); terminated != (len(got) < len(want)) {
				t.Errorf("line %d: terminated is %v", len(got), terminated)
			}
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %d lines and %v", len(got), err)
		}
	}
}

func TestMemoryStaysConstant(t *testing.T) {
	r := NewReader(strings.NewReader(strings.Repeat("line\n", 10*bufferSize)), '\n')
	defer r.Release()
	count := 0
	for _, ok := r.Next(); ok; _, ok = r.Next() {
		count++
	}
	if count != 10*bufferSize || len(r.buffer) != bufferSize {
		t.Errorf("read %d lines with a buffer of %d", count, len(r.buffer))
	}
}

func TestAFailedReadYieldsNoHalfLine(t *testing.T) {
	var got []string
	source := io.MultiReader(strings.NewReader("whole\nhal"), iotest.ErrReader(io.ErrClosedPipe))
	err := Each(source, '\n', func(line []byte, _ bool) error {
		got = append(got, string(line))
		return nil
	})
	if !errors.Is(err, io.ErrClosedPipe) || !slices.Equal(got, []string{"whole"}) {
		t.Errorf("got %q and %v", got, err)
	}
}

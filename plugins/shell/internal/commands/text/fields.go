package text

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

// blankSeparated stands for the lack of a separator.
const blankSeparated = -1

func parseSeparator(value string) (int, error) {
	switch {
	case value == `\0`:
		return 0, nil
	case value == "":
		return 0, errors.New("empty tab")
	case len(value) > 1:
		return 0, fmt.Errorf("multi-character tab %s", quote.Curly(value))
	}
	return int(value[0]), nil
}

func skipBlanks(line []byte, at int) int {
	for at < len(line) && chars.IsBlank(line[at]) {
		at++
	}
	return at
}

// skipField passes blanks, and then what is not blank.
func skipField(line []byte, at int) int {
	for at = skipBlanks(line, at); at < len(line) && !chars.IsBlank(line[at]); {
		at++
	}
	return at
}

func compareFolded(a, b []byte) int {
	for i := range min(len(a), len(b)) {
		if order := cmp.Compare(chars.Upper(a[i]), chars.Upper(b[i])); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

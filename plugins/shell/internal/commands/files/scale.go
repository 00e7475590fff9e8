package files

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/size"
)

// scale is how ls and du print sizes: for people in powers of base, or else in units, or else in their own default.
type scale struct {
	base, unit int64
	suffix     string
}

func (s *scale) declare(flags *command.Flags, blockSizeSpec string) {
	flags.On("-h --human-readable", "print sizes such as 1.5K and 23M", func() { *s = scale{base: 1024} })
	flags.On("--si", "the same, in powers of 1000", func() { *s = scale{base: 1000} })
	flags.Func(blockSizeSpec, "print sizes in units of SIZE", func(value string) error {
		unit, ok := size.Parse(value)
		if !ok || unit == 0 {
			return fmt.Errorf("invalid --block-size argument %s", quote.Always(value))
		}
		*s = scale{unit: unit}
		if value[0] > '9' {
			s.suffix = strings.Replace(strings.ToUpper(value[:1])+value[1:], "KB", "kB", 1)
		}
		return nil
	})
}

func (s scale) format(bytes, defaultUnit int64) string {
	if s.base > 0 {
		return size.Human(bytes, s.base)
	}
	if s.unit > 0 {
		defaultUnit = s.unit
	}
	return strconv.FormatInt(size.Units(bytes, defaultUnit), 10) + s.suffix
}

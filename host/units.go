package host

import (
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/units"
)

// ParseSize reads a number of bytes as a config does, such as "512MiB", "512 MB" or "1g".
func ParseSize(text string) (int64, error) { return units.ParseSize(text) }

// ParseDuration reads a duration as a config does, such as "500ms", "1h30m" or "7d".
func ParseDuration(text string) (time.Duration, error) { return units.ParseDuration(text) }

// FormatSize writes a number of bytes for a person to read.
func FormatSize(size int64) string { return units.FormatSize(size) }

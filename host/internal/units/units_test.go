package units

import (
	"testing"
	"time"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{
		"512MiB": 512 << 20, "512 MB": 512e6, "1g": 1 << 30, "1G": 1 << 30, "1Gi": 1 << 30, " 1.5 kib ": 1536, "2kB": 2000,
		"100": 100, "100 bytes": 100, "0": 0, "1\u00a0GB": 1e9,
	} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("ParseSize(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "MB", "-1", "1,5 GB", "1,024", "1 000", "1e9", "1.2.3k", "5 minutes", "1x", "1m1k", "99999999TB"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("ParseSize(%q) = %d, want an error", text, got)
		}
	}
	for _, text := range []string{"512MiB", "1GiB", "1.5KiB", "512MB", "1kB", "7B", "2GB"} {
		if n, _ := ParseSize(text); FormatSize(n) != text {
			t.Errorf("%s comes back as %s", text, FormatSize(n))
		}
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"500ms": 500 * time.Millisecond, "1h30m": 90 * time.Minute, "1h 30m": 90 * time.Minute, "1.5s": 1500 * time.Millisecond,
		"2 min": 2 * time.Minute, "30 Seconds": 30 * time.Second, "7d": 7 * 24 * time.Hour, "1.5µs": 1500,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("ParseDuration(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "30", "1m30", "-1s", "s", "1,5s", "1:30", "1MB", "99999999d"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("ParseDuration(%q) = %s, want an error", text, got)
		}
	}
	for _, text := range []string{"500ms", "10s", "1m", "1m30s", "10m", "1h", "1h10m"} {
		if d, _ := ParseDuration(text); FormatDuration(d) != text {
			t.Errorf("%s comes back as %s", text, FormatDuration(d))
		}
	}
}

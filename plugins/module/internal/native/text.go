package native

import (
	"strings"
	"time"
	_ "time/tzdata" // A locked worker can't read the system's zones.
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/width"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

func (h *Host) textFunctions() map[string]engine.Func {
	return map[string]engine.Func{
		"newCollator": h.newCollator, "collate": h.collate,
		"findZone": h.findZone, "zoneAt": h.zoneAt,
		"domainToASCII":   func(a engine.Args) (any, error) { return convertDomain(urlDomains().ToASCII, a), nil },
		"domainToUnicode": func(a engine.Args) (any, error) { return convertDomain(urlDomains().ToUnicode, a), nil },
		"displayWidth":    func(a engine.Args) (any, error) { return displayWidth(a.String(0)), nil },
		"decodeLegacy":    h.decodeLegacy,
	}
}

func urlDomains() *idna.Profile {
	return idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
}

// convertDomain gives "" for a name that is not valid.
func convertDomain(convert func(string) (string, error), a engine.Args) string {
	const longest = 4096 // Punycode takes quadratic time.
	if name := a.String(0); len(name) <= longest {
		if converted, err := convert(name); err == nil {
			return converted
		}
	}
	return ""
}

func displayWidth(text string) (columns int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Mn, unicode.Me):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}

// findZone gives undefined for a name that is not a time zone's.
func (h *Host) findZone(a engine.Args) (any, error) {
	name := a.String(0)
	if name == "" || name == "Local" || strings.Contains(name, ".") || name == "localtime" {
		return nil, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, nil //nolint:nilerr // The caller words the error.
	}
	return h.keep(zone), nil
}

// zoneAt returns a zone's offset in seconds and its abbreviation at an instant.
func (h *Host) zoneAt(a engine.Args) (any, error) {
	zone, ok := h.handles[a.Int(0)].(*time.Location)
	if !ok {
		return nil, errStaleHandle
	}
	instant := time.UnixMilli(a.Int(1)).In(zone)
	abbreviation, offset := instant.Zone()
	return []any{offset, abbreviation}, nil
}

// decodeLegacy decodes bytes in a single-byte encoding, named as the Encoding Standard does. It gives undefined for
// any other name.
func (h *Host) decodeLegacy(a engine.Args) (any, error) {
	simplify := strings.NewReplacer(" ", "", "-", "")
	for _, candidate := range charmap.All {
		table, ok := candidate.(*charmap.Charmap)
		if ok && strings.EqualFold(simplify.Replace(table.String()), simplify.Replace(a.String(1))) {
			data := a.Bytes(0)
			text, units := h.vm.NewWide(len(data))
			for i, c := range data {
				if units[i] = uint16(table.DecodeByte(c)); units[i] == unicode.ReplacementChar && c < 0xa0 {
					units[i] = uint16(c) // The standard fills these gaps with control characters.
				}
			}
			return text, nil
		}
	}
	return nil, nil
}

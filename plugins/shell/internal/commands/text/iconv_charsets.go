package text

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

type charset struct {
	encoding.Encoding
	names string
	// swapped is the other byte order, for an encoding that starts with a mark to tell them apart.
	swapped encoding.Encoding
	// wide is set if ASCII characters are not single bytes, and ascii if there are no others.
	wide, ascii bool
}

func charsets() []charset {
	little16 := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	big16 := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	little32, big32 := utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	sets := []charset{
		{Encoding: unicode.UTF8, names: "UTF-8"},
		{Encoding: charmap.ISO8859_1, names: "ASCII US-ASCII", ascii: true},
		{Encoding: little16, names: "UTF-16", swapped: big16, wide: true},
		{Encoding: little16, names: "UTF-16LE UCS-2 UCS-2LE", wide: true},
		{Encoding: big16, names: "UTF-16BE UCS-2BE", wide: true},
		{Encoding: little32, names: "UTF-32", swapped: big32, wide: true},
		{Encoding: little32, names: "UTF-32LE UCS-4LE", wide: true},
		{Encoding: big32, names: "UTF-32BE UCS-4 UCS-4BE", wide: true},
		{Encoding: charmap.ISO8859_1, names: "LATIN1"},
		{Encoding: charmap.ISO8859_2, names: "LATIN2"},
		{Encoding: charmap.ISO8859_15, names: "LATIN9"},
		{Encoding: charmap.KOI8R, names: "KOI8-R"},
		{Encoding: charmap.KOI8U, names: "KOI8-U"},
		{Encoding: charmap.Macintosh, names: "MACINTOSH MACROMAN"},
		{Encoding: japanese.ShiftJIS, names: "SHIFT_JIS SJIS CP932"},
		{Encoding: japanese.EUCJP, names: "EUC-JP"},
		{Encoding: korean.EUCKR, names: "EUC-KR CP949"},
		{Encoding: simplifiedchinese.GBK, names: "GBK GB2312 CP936"},
		{Encoding: simplifiedchinese.GB18030, names: "GB18030"},
		{Encoding: traditionalchinese.Big5, names: "BIG5 CP950"},
	}
	for _, e := range charmap.All {
		table, ok := e.(*charmap.Charmap)
		if !ok {
			continue
		}
		name := table.String()
		switch number := name[strings.LastIndexByte(name, ' ')+1:]; {
		case strings.HasPrefix(name, "ISO "):
			sets = append(sets, charset{Encoding: e, names: "ISO-" + number})
		case strings.HasPrefix(name, "Windows "):
			sets = append(sets, charset{Encoding: e, names: "WINDOWS-" + number + " CP" + number})
		case strings.HasPrefix(name, "IBM ") && table.DecodeByte('A') == 'A':
			sets = append(sets, charset{Encoding: e, names: "IBM" + number + " CP" + number})
		}
	}
	return sets
}

// findCharset ignores case and punctuation. The result has no Encoding if there is none of that name.
func findCharset(name string) charset {
	bare := strings.NewReplacer("-", "", "_", "")
	for _, set := range charsets() {
		for known := range strings.FieldsSeq(set.names) {
			if strings.EqualFold(bare.Replace(known), bare.Replace(name)) {
				return set
			}
		}
	}
	return charset{}
}

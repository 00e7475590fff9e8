// Package filetype tells the common kinds of file apart by their first bytes, in the words of file(1).
package filetype

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
)

// HeadSize is how much of a file is worth reading.
const HeadSize = 1 << 20

// Kind is what a file holds.
type Kind struct{ Description, MediaType, Encoding string }

// Binary returns a kind that is not text.
func Binary(description, mediaType string) Kind { return Kind{description, mediaType, "binary"} }

type signature struct {
	offset                        int
	magic, description, mediaType string
}

var signatures = [...]signature{
	{0, "\x89PNG\r\n\x1a\n", "PNG image data", "image/png"},
	{0, "\xff\xd8\xff", "JPEG image data", "image/jpeg"},
	{0, "GIF8", "GIF image data", "image/gif"},
	{8, "WEBPVP8", "RIFF (little-endian) data, Web/P image", "image/webp"},
	{0, "II*\x00", "TIFF image data, little-endian", "image/tiff"},
	{0, "MM\x00*", "TIFF image data, big-endian", "image/tiff"},
	{0, "\x00\x00\x01\x00", "MS Windows icon resource", "image/vnd.microsoft.icon"},
	{0, "%PDF-", "PDF document", "application/pdf"},
	{0, "\x1f\x8b", "gzip compressed data", "application/gzip"},
	{0, "BZh", "bzip2 compressed data", "application/x-bzip2"},
	{0, "\xfd7zXZ\x00", "XZ compressed data", "application/x-xz"},
	{0, "\x28\xb5\x2f\xfd", "Zstandard compressed data (v0.8+)", "application/zstd"},
	{0, "7z\xbc\xaf\x27\x1c", "7-zip archive data", "application/x-7z-compressed"},
	{0, "Rar!\x1a\x07", "RAR archive data", "application/x-rar"},
	{0, "PK\x03\x04", "Zip archive data", "application/zip"},
	{0, "PK\x05\x06", "Zip archive data (empty)", "application/zip"},
	{257, "ustar  \x00", "POSIX tar archive (GNU)", "application/x-tar"},
	{257, "ustar\x00", "POSIX tar archive", "application/x-tar"},
	{0, "!<arch>\n", "current ar archive", "application/x-archive"},
	{0, "SQLite format 3\x00", "SQLite 3.x database", "application/vnd.sqlite3"},
	{0, "PAR1\x15", "Apache Parquet", "application/octet-stream"},
	{0, "\x7fELF", "ELF", "application/x-executable"},
	{0, "\xcf\xfa\xed\xfe", "Mach-O 64-bit", "application/x-mach-binary"},
	{0, "MZ\x90\x00", "PE executable", "application/vnd.microsoft.portable-executable"},
	{0, "\x00asm", "WebAssembly (wasm) binary module", "application/wasm"},
	{0, "\xca\xfe\xba\xbe", "compiled Java class data", "application/x-java-applet"},
	{0, "\xd0\xcf\x11\xe0", "Composite Document File V2 Document", "application/x-ole-storage"},
	{8, "WAVEfmt", "RIFF (little-endian) data, WAVE audio", "audio/x-wav"},
	{0, "ID3\x03", "Audio file with ID3 version 2.3.0", "audio/mpeg"},
	{0, "ID3\x04", "Audio file with ID3 version 2.4.0", "audio/mpeg"},
	{0, "OggS\x00", "Ogg data", "application/ogg"},
	{0, "fLaC\x00", "FLAC audio bitstream data", "audio/flac"},
	{3, "\x18ftyp", "ISO Media", "video/mp4"},
	{3, "\x1cftyp", "ISO Media", "video/mp4"},
	{3, "\x20ftyp", "ISO Media", "video/mp4"},
	{0, "\x1a\x45\xdf\xa3", "Matroska data", "video/x-matroska"},
	{0, "wOFF\x00", "Web Open Font Format", "font/woff"},
	{0, "wOF2\x00", "Web Open Font Format (Version 2)", "font/woff2"},
	{0, "\x00\x01\x00\x00\x00", "TrueType Font data", "font/sfnt"},
}

// Of identifies the start of a file.
func Of(head []byte) Kind {
	switch len(head) {
	case 0:
		return Binary("empty", "inode/x-empty")
	case 1:
		return Binary("very short file (no magic)", "application/octet-stream")
	}
	for _, s := range signatures {
		if bytes.HasPrefix(head[min(s.offset, len(head)):], []byte(s.magic)) {
			return detail(Binary(s.description, s.mediaType), head)
		}
	}
	if kind, ok := ofText(head); ok {
		return kind
	}
	return Binary("data", "application/octet-stream")
}

// detail adds what the header says of the size or version.
func detail(kind Kind, head []byte) Kind {
	var h [32]byte
	copy(h[:], head)
	little, big := binary.LittleEndian, binary.BigEndian
	switch kind.MediaType {
	case "image/png":
		colour := [...]string{" grayscale", "", "/color RGB", " colormap", " gray+alpha", "", "/color RGBA", ""}[h[25]%8]
		kind.Description += fmt.Sprintf(", %d x %d, %d-bit%s, %sinterlaced",
			big.Uint32(h[16:]), big.Uint32(h[20:]), h[24], colour, [...]string{"non-", ""}[h[28]%2])
	case "image/gif":
		kind.Description += fmt.Sprintf(", version %s, %d x %d", h[3:6], little.Uint16(h[6:]), little.Uint16(h[8:]))
	case "image/jpeg":
		kind.Description += jpegSize(head)
	case "application/pdf":
		kind.Description += ", version " + strings.TrimRight(string(h[5:8]), "\x00")
	case "application/x-executable":
		order, name := binary.ByteOrder(little), "LSB"
		if h[5] == 2 {
			order, name = big, "MSB"
		}
		role := [...]string{"no file type", "relocatable", "executable", "shared object",
			"core file"}[order.Uint16(h[16:])%5]
		machine := map[uint16]string{
			3: ", Intel 80386", 40: ", ARM", 62: ", x86-64", 183: ", ARM aarch64", 243: ", UCB RISC-V",
		}
		kind.Description += fmt.Sprintf(" %d-bit %s %s%s", 32*int(h[4]), name, role, machine[order.Uint16(h[18:])])
	case "application/zip":
		for _, office := range [...][3]string{
			{"word/document.xml", "Word", "wordprocessingml.document"},
			{"xl/workbook.xml", "Excel", "spreadsheetml.sheet"},
			{"ppt/presentation.xml", "PowerPoint", "presentationml.presentation"},
		} {
			if bytes.Contains(head, []byte(office[0])) {
				return Binary("Microsoft "+office[1]+" 2007+", "application/vnd.openxmlformats-officedocument."+office[2])
			}
		}
	}
	return kind
}

func jpegSize(head []byte) string {
	for at := 2; at+9 <= len(head) && head[at] == 0xff; at += 2 + int(binary.BigEndian.Uint16(head[at+2:])) {
		if marker := head[at+1]; 0xc0 <= marker && marker <= 0xc2 {
			return fmt.Sprintf(", %dx%d", binary.BigEndian.Uint16(head[at+7:]), binary.BigEndian.Uint16(head[at+5:]))
		}
	}
	return ""
}

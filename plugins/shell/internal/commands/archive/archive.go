// Package archive holds the commands that pack and compress files. They stream, and nothing that they unpack can land
// outside the folder that it is unpacked into.
package archive

import (
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

// listedTime is how listings give the time of a member.
const listedTime = "2006-01-02 15:04"

// Commands returns the family.
func Commands() []command.Command {
	return slices.Concat(
		compressor(gzipCodec, "gunzip", "zcat"),
		compressor(xzCodec, "unxz", "xzcat"),
		compressor(zstdCodec, "unzstd", "zstdcat"),
		compressor(bzip2Codec, "bunzip2", "bzcat")[1:],
		[]command.Command{
			{
				Name: "tar", Summary: "pack, list or unpack a tar archive", Usage: "[OPTION]... [FILE]...",
				FailureStatus: 2, Run: runTar,
			},
			{
				Name: "zip", Summary: "add files to a zip archive", Usage: "[OPTION]... ARCHIVE FILE... [-x PATTERN...]",
				FailureStatus: zipBadUsage, Run: runZip,
			},
			{
				Name: "unzip", Summary: "list or unpack a zip archive",
				Usage: "[OPTION]... ARCHIVE [PATTERN]... [-x PATTERN...]", FailureStatus: 10, Run: runUnzip,
			},
		},
	)
}

// listedNames splits a list of names at the ends of lines, or else at each NUL.
func listedNames(list []byte, nul bool) []string {
	return strings.FieldsFunc(string(list), func(r rune) bool { return nul && r == 0 || !nul && (r == '\n' || r == '\r') })
}

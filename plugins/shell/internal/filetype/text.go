package filetype

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// decode returns the text and names its encoding, for people and for programs.
func decode(head []byte) (text, words, encoding string) {
	for i, mark := range [...]string{"\xff\xfe", "\xfe\xff"} {
		if bytes.HasPrefix(head, []byte(mark)) {
			decoder := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder()
			decoded, _ := decoder.Bytes(head) // It has its mark.
			return string(decoded), "Unicode text, UTF-16, " + [...]string{"little", "big"}[i] + "-endian text",
				"utf-16" + [...]string{"le", "be"}[i]
		}
	}
	text = string(head)
	if len(head) == HeadSize {
		text = strings.TrimRight(text, string(utf8.RuneError)) // The last character may be cut short.
	}
	switch rest, marked := strings.CutPrefix(text, "\ufeff"); {
	case !slices.ContainsFunc(head, func(c byte) bool { return c >= utf8.RuneSelf }):
		return text, "ASCII text", "us-ascii"
	case marked && utf8.ValidString(rest):
		return rest, "Unicode text, UTF-8 (with BOM) text", "utf-8"
	case utf8.ValidString(text):
		return text, "Unicode text, UTF-8 text", "utf-8"
	case slices.ContainsFunc(head, func(c byte) bool { return 0x80 <= c && c < 0xa0 }):
		return text, "Non-ISO extended-ASCII text", "unknown-8bit"
	}
	return text, "ISO-8859 text", "iso-8859-1"
}

func ofText(head []byte) (Kind, bool) {
	text, words, encoding := decode(head)
	if strings.ContainsFunc(text,
		func(r rune) bool { return r < '\a' || '\r' < r && r < ' ' && r != 0x1b || r == 0x7f }) {
		return Kind{}, false
	}
	switch trimmed := strings.TrimSpace(text); {
	case strings.IndexAny(trimmed, "{[") == 0 && json.Valid(head):
		return Kind{"JSON text data", "application/json", encoding}, true
	case isCSV(text):
		return Kind{"CSV text", "text/csv", encoding}, true
	}
	language, mediaType, runs := languageOf(text)
	if language != "" {
		words = language + ", " + words
	}
	if runs {
		words += " executable"
	}
	return Kind{words + remarks(text), mediaType, encoding}, true
}

func isCSV(text string) bool {
	reader := csv.NewReader(strings.NewReader(text))
	for rows := range 10 {
		if fields, err := reader.Read(); err != nil || len(fields) < 3 {
			return rows >= 2 && len(fields) == 0 && reader.InputOffset() == int64(len(text))
		}
	}
	return true
}

func languageOf(text string) (language, mediaType string, runs bool) {
	if line, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(line, "#!") {
		line = strings.TrimSpace(line[2:])
		line = strings.TrimPrefix(line, "/usr/bin/env ")
		program, _, _ := strings.Cut(line, " ")
		switch strings.TrimRight(path.Base(program), "0123456789.") {
		case "sh":
			return "POSIX shell script", "text/x-shellscript", true
		case "bash":
			return "Bourne-Again shell script", "text/x-shellscript", true
		case "python":
			return "Python script", "text/x-script.python", true
		case "node":
			return "Node.js script", "application/javascript", true
		case "ruby":
			return "Ruby script", "text/x-ruby", true
		}
		return "a " + line + " script", "text/plain", true
	}
	start := "\n" + strings.ToLower(text[:min(len(text), 4096)])
	has := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(start, mark) })
	}
	switch {
	case has("<!doctype html", "<html"):
		return "HTML document", "text/html", false
	case has("\n<svg"):
		return "SVG Scalable Vector Graphics image", "image/svg+xml", false
	case strings.HasPrefix(text, "<?xml "):
		return "XML 1.0 document", "text/xml", false
	case strings.HasPrefix(text, "<?php"):
		return "PHP script", "text/x-php", false
	case has("\n--- ") && has("\n+++ ") && has("\n@@ "):
		return "unified diff output", "text/x-diff", false
	case has("\n#include <", "\n#include \""):
		return "C source", "text/x-c", false
	case has("\ndef ", "\n    def ") && has("):\n"):
		return "Python script", "text/x-script.python", true
	}
	return "", "text/plain", false
}

func remarks(text string) (remarks string) {
	const veryLong = 300
	longest := 0
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		longest = max(longest, utf8.RuneCountInString(line))
	}
	if longest > veryLong {
		remarks += fmt.Sprintf(", with very long lines (%d)", longest)
	}
	crlf := strings.Count(text, "\r\n")
	var endings []string
	for i, count := range [...]int{crlf, strings.Count(text, "\r") - crlf, strings.Count(text, "\n") - crlf} {
		if count > 0 {
			endings = append(endings, [...]string{"CRLF", "CR", "LF"}[i])
		}
	}
	if len(endings) == 0 {
		endings = []string{"no"}
	}
	if endings[0] != "LF" {
		remarks += ", with " + strings.Join(endings, ", ") + " line terminators"
	}
	if strings.Contains(text, "\x1b") {
		remarks += ", with escape sequences"
	}
	return remarks
}

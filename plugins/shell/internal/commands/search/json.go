package search

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// The messages of rg --json.
type (
	jsonMessage struct {
		Type string `json:"type"`
		Data any    `json:"data"`
	}
	jsonText struct {
		Text  *string `json:"text,omitempty"`
		Bytes []byte  `json:"bytes,omitempty"`
	}
	jsonFile struct {
		Path  jsonText   `json:"path"`
		Stats *jsonStats `json:"stats,omitempty"`
	}
	jsonStats struct {
		MatchedLines int `json:"matched_lines"`
		Matches      int `json:"matches"`
	}
	jsonLines struct {
		Path       jsonText    `json:"path"`
		Lines      jsonText    `json:"lines"`
		LineNumber int         `json:"line_number"`
		Offset     int64       `json:"absolute_offset"`
		Submatches []jsonMatch `json:"submatches"`
	}
	jsonMatch struct {
		Match jsonText `json:"match"`
		Start int      `json:"start"`
		End   int      `json:"end"`
	}
)

func textOf(data []byte) jsonText {
	if !utf8.Valid(data) {
		return jsonText{Bytes: data}
	}
	return jsonText{Text: new(string(data))}
}

func (o *output) message(kind string, data any) {
	buffer := bytes.NewBuffer(o.text)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(jsonMessage{kind, data}) // These types always encode, and a buffer takes anything.
	o.text = buffer.Bytes()
}

func (s *scanner) beginJSON() { s.out.message("begin", jsonFile{Path: textOf([]byte(s.label))}) }

func (s *scanner) printJSON(text []byte, start, end int, mark byte) {
	message := jsonLines{
		Path: textOf([]byte(s.label)), Lines: textOf(text[start:min(end+1, len(text))]),
		LineNumber: s.lineNumber(text, start), Offset: s.base + int64(start), Submatches: []jsonMatch{},
	}
	if mark == '-' {
		s.out.message("context", message)
		return
	}
	for found := range s.matchesIn(text, start, end) {
		message.Submatches = append(message.Submatches,
			jsonMatch{textOf(text[start:][found[0]:found[1]]), found[0], found[1]})
		s.matches++
	}
	s.out.message("match", message)
}

func (s *scanner) endJSON() {
	s.out.message("end", jsonFile{textOf([]byte(s.label)), &jsonStats{s.selected, s.matches}})
}

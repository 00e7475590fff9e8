package jsonscan

import "testing"

func TestPartsSplitAtTheQuotesThatAreNotEscaped(t *testing.T) {
	for text, want := range map[string]string{
		``:                     ``,
		`[1, 2]`:               `[1, 2]<>`,
		`{"a:":"\"[","b":""}`:  `{<"a:">:<"\"[">,<"b">:<"">}<>`,
		`["\\"]`:               `[<"\\">]<>`,
		`["never closed`:       `[<"never closed>`,
		`["ends in an escape\`: `[<"ends in an escape\>`,
	} {
		got := ""
		for structure, literal := range Parts([]byte(text)) {
			got += string(structure) + "<" + string(literal) + ">"
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

package sed

import "github.com/bulkhead-run/bulkhead/plugins/shell/internal/regex"

// source is a piece of the script, from -e or from the named file.
type source struct{ text, file string }

type addressKind uint8

const (
	noAddress addressKind = iota
	atLine
	atLastLine
	atMatch
	atEveryStep // first~step
	atOffset    // +N, as the end of a range
	atMultiple  // ~N, as the end of a range
)

type address struct {
	kind       addressKind
	line, step int
	// re is nil for the empty expression, which stands for the last one used.
	re *regex.Regexp
}

type rangeState uint8

const (
	beforeRange rangeState = iota
	inRange
	afterRange
)

type instruction struct {
	from, to address
	negated  bool
	name     byte

	// text is that of a, c, i and e, the label of a jump, or the name of a file.
	text string
	// number is the status of q, the width of l, or the index that a jump or a block's failure leads to.
	number        int
	substitution  *substitution
	transliterate *transliteration

	state rangeState
	// lastLine is where the range that has begun will end, if that is known.
	lastLine int
}

type script struct {
	instructions []instruction
	// written lists the files of the w commands, which are all created before anything is read.
	written []string
	regexps []*regex.Regexp
}

func (s *script) release() {
	for _, re := range s.regexps {
		re.Release()
	}
}

package syntax

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The most that one word may become by brace expansion.
const (
	maxBraceWords = 1 << 24
	maxBraceBytes = 1 << 28
)

var errBraceSize = fmt.Errorf("brace expansion: more than %d words or %d MiB", maxBraceWords, maxBraceBytes>>20)

// braceNode is a run of text, a choice among lists of nodes, or a sequence.
type braceNode struct {
	text     string
	choices  [][]braceNode
	sequence *sequence
}

type sequence struct {
	first, step int64
	count       uint64
	width       int
	letters     bool
}

// ExpandBraces returns the source of each word that the word stands for.
func (w *Word) ExpandBraces() ([]string, error) {
	closers := make([]int, len(w.Braces))
	var open []int
	for i, offset := range w.Braces {
		switch w.Raw[offset] {
		case '{':
			if open = append(open, i); len(open) > MaxDepth {
				return nil, errors.New("brace expansion: nested too deeply")
			}
		case '}':
			if last := len(open) - 1; last >= 0 {
				closers[open[last]], open = i, open[:last]
			}
		}
	}
	nodes := braceReader{w, closers}.nodes(0, len(w.Raw), 0, len(w.Braces))
	if words, bytes := braceSize(nodes); words > maxBraceWords || bytes > maxBraceBytes {
		return nil, errBraceSize
	}
	return braceProduct(nodes), nil
}

type braceReader struct {
	*Word
	// closers holds, for each index into Braces of a '{', the index of its '}' or zero.
	closers []int
}

// nodes reads Raw[start:end], whose marks are Braces[first:last].
func (r braceReader) nodes(start, end, first, last int) (nodes []braceNode) {
	for i := first; i < last; i++ {
		closer := r.closers[i]
		if closer == 0 {
			continue
		}
		node := braceNode{choices: r.choices(i, closer)}
		if closer == i+1 {
			node.sequence = parseSequence(r.Raw[r.Braces[i]+1 : r.Braces[closer]])
		}
		if node.choices != nil || node.sequence != nil {
			nodes = append(nodes, braceNode{text: r.Raw[start:r.Braces[i]]}, node)
			start, i = r.Braces[closer]+1, closer
		}
	}
	return append(nodes, braceNode{text: r.Raw[start:end]})
}

func (r braceReader) choices(opener, closer int) (choices [][]braceNode) {
	previous := opener
	for i := opener + 1; i <= closer; i++ {
		if r.Raw[r.Braces[i]] == ',' || i == closer && choices != nil {
			choices = append(choices, r.nodes(r.Braces[previous]+1, r.Braces[i], previous+1, i))
			previous = i
		}
		i = max(i, r.closers[i])
	}
	return choices
}

// parseSequence reads first..last or first..last..step, or returns nil.
func parseSequence(text string) *sequence {
	fields := strings.SplitN(text, "..", 3)
	if len(fields) < 2 {
		return nil
	}
	step, err := strconv.ParseInt(append(fields, "1")[2], 10, 64)
	if err != nil {
		return nil
	}
	s := &sequence{step: max(step, -step, 1)}
	var ends [2]int64
	for i, field := range fields[:2] {
		letter := len(field) == 1 && field != "_" && IsName(field)
		if ends[i], err = strconv.ParseInt(field, 10, 64); letter {
			ends[i] = int64(field[0])
		}
		if !letter && err != nil || i == 1 && letter != s.letters {
			return nil
		}
		if digits := strings.TrimPrefix(field, "-"); len(digits) > 1 && digits[0] == '0' {
			s.width = max(len(fields[0]), len(fields[1]))
		}
		s.letters = letter
	}
	s.first, s.count = ends[0], min(uint64(max(ends[0], ends[1])-min(ends[0], ends[1]))/uint64(s.step), maxBraceWords)+1
	if ends[1] < ends[0] {
		s.step = -s.step
	}
	return s
}

func (s *sequence) words() []string {
	words := make([]string, s.count)
	for i := range words {
		switch n := s.first + int64(i)*s.step; {
		case s.letters && n == '\\':
			words[i] = `''`
		case s.letters && n == '`':
			words[i] = "\\`"
		case s.letters:
			words[i] = string(rune(n))
		case s.width > 0:
			words[i] = fmt.Sprintf("%0*d", s.width, n)
		default:
			words[i] = strconv.FormatInt(n, 10)
		}
	}
	return words
}

// braceSize works out what braceProduct would make, without making it.
func braceSize(nodes []braceNode) (words, bytes float64) {
	words = 1
	for _, node := range nodes {
		count, size := 1.0, float64(len(node.text))
		if s := node.sequence; s != nil {
			count = float64(s.count)
			size = count * float64(max(s.width, len(strconv.FormatInt(s.first+int64(s.count-1)*s.step, 10))))
		} else if node.choices != nil {
			count = 0
			for _, choice := range node.choices {
				n, m := braceSize(choice)
				count, size = count+n, size+m
			}
		}
		if words, bytes = words*count, bytes*count+size*words; words > maxBraceWords {
			break
		}
	}
	return words, bytes
}

func braceProduct(nodes []braceNode) []string {
	if len(nodes) > 1 {
		heads, tails := braceProduct(nodes[:len(nodes)/2]), braceProduct(nodes[len(nodes)/2:])
		words := make([]string, 0, len(heads)*len(tails))
		for _, head := range heads {
			for _, tail := range tails {
				words = append(words, head+tail)
			}
		}
		return words
	}
	switch node := nodes[0]; {
	case node.sequence != nil:
		return node.sequence.words()
	case node.choices != nil:
		var words []string
		for _, choice := range node.choices {
			words = append(words, braceProduct(choice)...)
		}
		return words
	default:
		return []string{node.text}
	}
}

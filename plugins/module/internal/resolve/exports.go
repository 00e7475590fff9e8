package resolve

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"
)

// lookUp finds a subpath in a manifest's "exports" or "imports", and returns its target, or "".
func lookUp(table json.RawMessage, subpath string, require bool) string {
	var best json.RawMessage
	var bestPrefix, bestKey, star string
	for key, value := range members(table) {
		if !strings.HasPrefix(key, ".") && !strings.HasPrefix(key, "#") {
			break // These are conditions, for the package's main entry.
		}
		if key == subpath {
			target, _ := choose(value, require, 0)
			return target
		}
		prefix, suffix, starred := strings.Cut(key, "*")
		matches := starred && len(subpath) >= len(key) &&
			strings.HasPrefix(subpath, prefix) && strings.HasSuffix(subpath, suffix)
		if matches && (len(prefix) > len(bestPrefix) || len(prefix) == len(bestPrefix) && len(key) > len(bestKey)) {
			best, bestPrefix, bestKey, star = value, prefix, key, subpath[len(prefix):len(subpath)-len(suffix)]
		}
	}
	if best == nil && subpath == "." {
		best, star = table, "*"
	}
	target, _ := choose(best, require, 0)
	return strings.ReplaceAll(target, "*", star)
}

// choose follows conditions, in the order written, to a target. Null decides too, on no target.
func choose(value json.RawMessage, require bool, depth int) (target string, decided bool) {
	const maxDepth = 16
	var alternatives []json.RawMessage
	switch {
	case len(value) == 0 || depth > maxDepth:
		return "", false
	case value[0] == '[':
		_ = json.Unmarshal(value, &alternatives) // It has been parsed once.
	case value[0] == '{':
		for condition, next := range members(value) {
			if condition == "default" || condition == "node" || condition == "module-sync" ||
				condition == "require" && require || condition == "import" && !require {
				alternatives = append(alternatives, next)
			}
		}
	default:
		_ = json.Unmarshal(value, &target)
		return target, true
	}
	for _, next := range alternatives {
		if target, decided = choose(next, require, depth+1); decided {
			break
		}
	}
	return target, decided
}

// members yields an object's members in order, and nothing for any other value.
func members(object json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := json.NewDecoder(bytes.NewReader(object))
		if opening, _ := decoder.Token(); opening != json.Delim('{') {
			return
		}
		for decoder.More() {
			token, _ := decoder.Token()
			key, _ := token.(string)
			var value json.RawMessage
			if decoder.Decode(&value) != nil || !yield(key, value) {
				return
			}
		}
	}
}

package node

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

// checkIntegers fails if the input holds a number that would change on its way into JavaScript.
func checkIntegers(input []byte) error {
	if !engine.HasLongNumber(input) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	if path, number := findUnsafe(decoder); number != "" {
		return fmt.Errorf("input%s is %.40s, which a JavaScript number can't hold. Pass it as a string", path, number)
	}
	return nil
}

// findUnsafe reads one value, whose depth the host has bounded.
func findUnsafe(decoder *json.Decoder) (path string, number json.Number) {
	token, _ := decoder.Token()
	if number, ok := token.(json.Number); ok && !fits(string(number)) {
		return "", number
	}
	if token != json.Delim('[') && token != json.Delim('{') {
		return "", ""
	}
	for index := 0; decoder.More(); index++ {
		var key json.Token = index
		if token == json.Delim('{') {
			key, _ = decoder.Token()
		}
		if path, number = findUnsafe(decoder); number != "" {
			return step(key) + path, number
		}
	}
	_, _ = decoder.Token()
	return "", ""
}

func step(key json.Token) string {
	const word = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$0123456789"
	if name, ok := key.(string); ok && name != "" && strings.Trim(name, word) == "" && name[0] > '9' {
		return "." + name
	}
	return fmt.Sprintf("[%#v]", key)
}

// fits reports whether a number is finite and, if written as an integer, is both held and written back exactly.
func fits(number string) bool {
	value, err := strconv.ParseFloat(number, 64)
	if err != nil || len(number) < 16 || strings.ContainsAny(number, ".eE") {
		return err == nil
	}
	return strconv.FormatFloat(value, 'f', -1, 64) == number && big.NewFloat(value).Text('f', 0) == number
}

package node

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// checkIntegers fails if the input holds a number that would change on its way into JavaScript.
func checkIntegers(input []byte) error {
	if !hasLongNumber(input) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	if path, number := findUnsafe(decoder); number != "" {
		return fmt.Errorf("input%s is %.40s, which a JavaScript number can't hold. Pass it as a string", path, number)
	}
	return nil
}

// hasLongNumber spares most input the slower search.
func hasLongNumber(input []byte) bool {
	digits := 0
	for i, c := range input {
		if c < '0' || c > '9' {
			digits = 0
			continue
		}
		if digits++; digits >= 16 || (digits == 3 && i >= 3 && (input[i-3]|0x20 == 'e' || input[i-3] == '+')) {
			return true
		}
	}
	return false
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

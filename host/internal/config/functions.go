package config

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// secretMark follows a value through every expression that uses it.
type secretMark struct{}

func (r *reader) newFunctions() map[string]function.Function {
	return map[string]function.Function{
		"env":  r.secretFunction("name", readVariable),
		"file": r.secretFunction("path", r.readSecretFile),
		"base64encode": function.New(&function.Spec{
			Params: []function.Parameter{{Name: "text", Type: cty.String, AllowMarked: true}},
			Type:   function.StaticReturnType(cty.String),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				text, marks := args[0].Unmark()
				encoded := base64.StdEncoding.EncodeToString([]byte(text.AsString()))
				if len(marks) > 0 {
					r.secrets = append(r.secrets, encoded)
				}
				return cty.StringVal(encoded).WithMarks(marks), nil
			},
		}),
	}
}

func (r *reader) secretFunction(parameter string, read func(string) (string, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: parameter, Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			text, err := read(args[0].AsString())
			if err != nil {
				return cty.NilVal, err
			}
			if !utf8.ValidString(text) {
				return cty.NilVal, errors.New("the value is not UTF-8 text")
			}
			value := cty.StringVal(text)
			r.secrets = append(r.secrets, value.AsString())
			return value.Mark(secretMark{}), nil
		},
	})
}

func readVariable(name string) (string, error) {
	value, ok := os.LookupEnv(name)
	if !ok {
		return "", fmt.Errorf("the variable %s is not set", name)
	}
	return value, nil
}

func (r *reader) readSecretFile(name string) (string, error) {
	path, text, err := r.readHostFile(name)
	if err == nil {
		r.config.SecretFiles = append(r.config.SecretFiles, path)
	}
	return strings.TrimRight(text, " \t\r\n"), err
}

func (r *reader) readHostFile(name string) (path, text string, err error) {
	if path, err = r.hostPath(name); err != nil {
		return "", "", err
	}
	saved, err := readLimited(path)
	if err != nil {
		return "", "", fmt.Errorf("can't read %s: %w", path, err)
	}
	plain, err := plainText(saved)
	return path, string(plain), err
}

// hostPath never falls back on the current directory, where a guest may have written.
func (r *reader) hostPath(name string) (string, error) {
	switch {
	case filepath.IsAbs(name):
		return name, nil
	case r.config.Dir == "":
		return "", fmt.Errorf("the path %s must be absolute, because this config is not a file", name)
	}
	return filepath.Join(r.config.Dir, name), nil
}

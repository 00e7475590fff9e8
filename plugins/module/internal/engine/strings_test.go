package engine

import (
	"math/rand/v2"
	"testing"
	"unicode/utf16"
)

// TestStringLayout holds the strings that are built and read here to the engine's own idea of them.
func TestStringLayout(t *testing.T) {
	vm, err := New(Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	defer vm.Close()
	random := rand.New(rand.NewPCG(1, 1))
	alphabet := []rune("ab\x00éÿ€😀")
	err = vm.Run(func() error {
		code, err := vm.Compile("test", []byte(`(text, length) => text.length === length && [...text].join("") + text`), Script)
		if err != nil {
			return err
		}
		double, err := vm.RunScript(code)
		for i := 0; i < 500 && err == nil; i++ {
			runes, widest := make([]rune, random.IntN(1<<random.IntN(15))), 1+random.IntN(len(alphabet))
			for i := range runes {
				runes[i] = alphabet[random.IntN(widest)]
			}
			var result Value
			result, err = vm.Call(double, string(runes), len(utf16.Encode(runes)))
			if got := vm.String(result); got != string(runes)+string(runes) {
				t.Errorf("%.40q came back as %.40q", string(runes), got)
			}
			vm.Free(result)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

package text_test

// fixture is the workspace that every table starts with.
var fixture = map[string]string{
	"abc":        "a\nb\nc\n",
	"open":       "x\ny",
	"gaps":       "a\n\n\n\tb\r\n\x01é\n",
	"people.csv": "name,age,city\nbo,31,Oslo\nal,4,Rome\ncy,31,Lima\nnone\n",
	"dir/":       "",
	"words":      "the quick  brown\tfox\n  jumps over\n\nthe lazy dög 日本\n",
}

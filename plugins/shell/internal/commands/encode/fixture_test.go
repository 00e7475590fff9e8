package encode_test

// fixture is the workspace that every table starts with.
var fixture = map[string]string{
	"hello": "Hello, world!\n\x00\x01\ttabs and more text\n",
	"abc":   "abc",
}

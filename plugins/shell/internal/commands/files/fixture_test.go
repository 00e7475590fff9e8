package files_test

// fixture is the workspace that every table starts with.
var fixture = map[string]string{
	"a.txt":        "one\n",
	"b.log":        "two\nthree\n",
	".hidden":      "",
	"src/main.go":  "package main\n",
	"src/lib/x.go": "package lib\n",
	"empty/":       "",
}

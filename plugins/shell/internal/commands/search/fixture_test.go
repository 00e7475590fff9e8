package search_test

// fixture is the workspace that every table starts with.
var fixture = map[string]string{
	"notes":           "alpha\nBeta one\ngamma\ndelta 42\nbeta two\nalphabet\n\nomega 7\n",
	"src/main.go":     "package main\n\n// TODO: flags\nfunc main() {\n\trun(1)\n}\n",
	"src/util/run.go": "package util\n\nfunc run(n int) {} // TODO\n",
	"src/app.js":      "// todo\nrun(2);\n",
	"src/.env":        "TODO=1\n",
	"data.bin":        "TODO\x00x\n",
	"empty/":          "",
	"zero":            "",
}

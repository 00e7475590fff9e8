package main

import (
	"os"
	"testing"
)

func TestThePageListsTodaysCommands(t *testing.T) {
	const path = "../../../../docs/shell.md"
	want, err := updated(path)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Error("docs/shell.md is out of date: run `go generate ./plugins/shell`")
	}
}

package bulkhead_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead"
)

// In a program this is the first line of main.
func TestMain(m *testing.M) {
	bulkhead.Main()
	os.Exit(m.Run())
}

func Example() {
	data, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(data) }()

	h, err := bulkhead.Open(bulkhead.Options{DataDir: data})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	for _, req := range []bulkhead.Request{
		{Source: "seq 4 > numbers; wc -l < numbers"},
		{Kind: "module", Input: []byte(`"numbers"`), Source: `
			import fs from "node:fs/promises"
			export default async (name) => (await fs.readFile(name, "utf8")).trim().split("\n").map(Number)`},
		{Source: "while :; do :; done", Limits: bulkhead.Limits{Timeout: 100 * time.Millisecond}},
	} {
		req.Workspace = "demo"
		result, err := h.Exec(context.Background(), req)
		if err != nil {
			log.Fatal(err) // A refusal: nothing ran.
		}
		fmt.Printf("%s %q %q\n", result.Status, result.Stdout, result.Value)
	}
	// Output:
	// completed "4\n" ""
	// completed "" "[1,2,3,4]"
	// killed "" ""
}

// Command embedder does the job of job.sh through the Go API, from a module of its own.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/bulkhead-run/bulkhead"
)

func main() {
	bulkhead.Main()

	h, err := bulkhead.Open(bulkhead.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	const double = `import fs from "node:fs/promises";
		export default async ({by}) => fs.writeFile("n", by * await fs.readFile("n", "utf8") + "\n")`
	for _, request := range []bulkhead.Request{
		{Source: "seq 6 | awk '{ n += $1 } END { print n }' | tee n"},
		{Kind: "module", Source: double, Input: json.RawMessage(`{"by": 2}`)},
		{Backend: "container", Source: "/bin/cat n"},
		{Kind: "module", Source: "for (;;);", Limits: bulkhead.Limits{Timeout: 300 * time.Millisecond}},
	} {
		request.Workspace = "job"
		result, err := h.Exec(context.Background(), request)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %s %q %q\n", result.Backend, result.Status, result.Stdout, result.Stderr)
	}
}

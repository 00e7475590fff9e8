// Runs scripts in gbash on a real directory, with its limits out of the way. It is built in a module of its own.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"time"

	"github.com/ewhauser/gbash"
	"github.com/ewhauser/gbash/policy"
)

func main() {
	const plenty = 1<<31 - 1
	shell, err := gbash.New(
		gbash.WithFileSystem(gbash.HostDirectoryFileSystem(os.Args[1], gbash.HostDirectoryOptions{MaxFileReadBytes: plenty})),
		gbash.WithLimitOverrides(policy.Limits{
			MaxCommandCount: plenty, MaxLoopIterations: plenty, MaxGlobOperations: plenty, MaxFileBytes: plenty,
			MaxStdoutBytes: plenty,
		}),
	)
	if err != nil {
		log.Fatal(err)
	}
	var source string
	for requests := json.NewDecoder(os.Stdin); requests.Decode(&source) == nil; {
		began := time.Now()
		result, err := shell.Run(context.Background(), &gbash.ExecutionRequest{Script: source})
		reply := map[string]any{"ms": time.Since(began).Seconds() * 1000}
		if err != nil {
			reply["gave_up"] = err.Error()
		} else {
			reply["output"], reply["gave_up"] = result.Stdout, result.Stderr
		}
		if err := json.NewEncoder(os.Stdout).Encode(reply); err != nil {
			log.Fatal(err)
		}
	}
}

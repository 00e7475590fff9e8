// Command sql is a Bulkhead backend whose guests are SQL, over a SQLite file in the workspace. It uses only the SDK.
package main

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"

	"github.com/bulkhead-run/bulkhead/sdk"
)

type config struct {
	// Database is a path in the workspace.
	Database string `json:"database"`
}

type backend struct {
	database string
	access   sdk.Access
}

func main() { sdk.Serve(open) }

func open(_ context.Context, c config, setup sdk.Setup) (sdk.Backend, error) {
	database := cmp.Or(c.Database, "data.db")
	if !filepath.IsLocal(database) {
		return nil, sdk.Diagnostics{{
			Path: []string{"database"}, Summary: "Invalid database", Detail: `Give a path in the workspace, such as "data.db".`,
		}}
	}
	return backend{database: path.Join(sdk.WorkspaceDir, database), access: setup.Access}, nil
}

func (b backend) Describe() sdk.Descriptor {
	return sdk.Descriptor{
		Type: "sql",
		Description: "Runs SQLite statements on " + b.database + ". The input fills parameters such as :name, " +
			"and the value is the rows of the last query.",
		SourceKind: "sql",
		Callable:   true,
		Capabilities: sdk.Capabilities{
			Execution: sdk.Execution{Streaming: new(true), Cancellable: new(true)},
			Security: sdk.Security{
				Access: b.access, Filesystem: new(true), Network: new(false), Native: new(false), Confinement: sdk.Confinement(),
			},
		},
		// Every write goes through Request.Files, which counts it.
		Limits: map[sdk.Limit]sdk.Enforcement{sdk.LimitDisk: sdk.Hard},
	}
}

func (backend) Bind(_ context.Context, binding *sdk.Binding) error { return binding.Lock() }

func (b backend) Exec(ctx context.Context, req *sdk.Request) (sdk.Result, error) {
	value, err := run(ctx, b.database, req)
	if err != nil {
		fmt.Fprintln(req.Stderr, err)
		return sdk.Result{ExitCode: 1}, nil
	}
	return sdk.Result{Value: value}, nil
}

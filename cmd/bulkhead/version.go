package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  bulkhead version",
		Args:    cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			built := "(unknown)"
			if info, ok := debug.ReadBuildInfo(); ok {
				built = cmp.Or(info.Main.Version, built)
			}
			fmt.Printf("bulkhead %s, plugin protocol %d, %s %s/%s\n",
				built, protocol.Handshake.ProtocolVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

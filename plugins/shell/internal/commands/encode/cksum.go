package encode

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
)

var cksum = command.Command{Name: "cksum", Summary: "print the CRC and size of files", Usage: "[FILE]...", Run: runCksum}

func runCksum(ctx context.Context, call *command.Call) error {
	names, err := call.Flags().Parse()
	if err != nil {
		return err
	}
	return call.EachInput(ctx, names, func(in *command.Input) error {
		// POSIX's CRC is the usual one with every bit in the other order, and that one has fast code.
		crc, size := uint32(math.MaxUint32), int64(0)
		add := func(chunk []byte) {
			for i, c := range chunk {
				chunk[i] = bits.Reverse8(c)
			}
			crc = crc32.Update(crc, crc32.IEEETable, chunk)
		}
		if err := lines.EachChunk(in, func(chunk []byte) error {
			add(chunk)
			size += int64(len(chunk))
			return nil
		}); err != nil {
			return err
		}
		for n := size; n > 0; n >>= 8 {
			add([]byte{byte(n)})
		}
		fmt.Fprint(call.Stdout, bits.Reverse32(crc), size)
		if len(names) > 0 {
			call.Stdout.WriteString(" " + in.Name)
		}
		return call.Stdout.WriteByte('\n')
	})
}

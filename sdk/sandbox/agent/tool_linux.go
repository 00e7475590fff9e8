package agent

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/internal/wire"
)

// Tool is a guest's tool command, and returns its exit status. The plugin does the work, and this only carries it.
func Tool(args []string) (status int, err error) {
	_, token, ok := strings.Cut(os.Getenv(wire.DoorVariable), ":")
	if !ok {
		return 0, errors.New(wire.DoorVariable + " is not set: keep it in this command's environment")
	}
	address := loopback(wire.DoorPort)[0]
	fd, err := newSocket(address)
	if err != nil {
		return 0, err
	}
	door, err := connect(fd, address)
	if err != nil {
		return 0, err
	}
	defer door.Close()
	request := bufio.NewWriter(door)
	fmt.Fprintf(request, "%s%s\n%d\x00", wire.ToolGreeting, token, len(args))
	for _, arg := range args {
		request.WriteString(arg + "\x00")
	}
	if len(args) > 0 && args[len(args)-1] == "-" {
		if _, err := io.Copy(request, withoutNUL{os.Stdin}); err != nil {
			return 0, err
		}
	}
	request.WriteByte(0)
	_ = request.Flush() // The missing answer says so.
	reply, err := io.ReadAll(door)
	fields := bytes.SplitN(reply, []byte{0}, 3)
	if err != nil || len(fields) < 3 {
		return 0, errors.New("the host gave no answer")
	}
	_, _ = os.Stderr.Write(fields[1])
	if _, err := os.Stdout.Write(fields[2]); err != nil {
		return 0, err
	}
	return strconv.Atoi(string(fields[0]))
}

// withoutNUL puts another byte that JSON never has in place of the one that ends a field.
type withoutNUL struct{ from io.Reader }

func (r withoutNUL) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	for i, c := range p[:n] {
		p[i] = max(c, 1)
	}
	return n, err
}

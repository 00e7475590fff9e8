package plugintest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

// large is past the 4 MiB at which gRPC stops by default.
const large = 6 << 20

// checkEventOrder runs several execs, since an event that comes late on a kept stream shows only in the next.
func checkEventOrder(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	for range 2 {
		e, err := s.succeed(job{snippet: "hello"})
		if err != nil {
			return err
		}
		if e.result.GetKeepsStream() {
			e.cancel() // One may cross the result, and must not hit the next exec.
		}
	}
	return s.hello()
}

func checkFailure(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	switch e, err := s.run(job{snippet: "fail"}); {
	case err != nil:
		return fmt.Errorf("%w; a guest's failure must be a result", err)
	case !e.exited() || e.succeeded():
		return fmt.Errorf("%s, where a code other than 0 is due", e)
	case e.stdout.Len() > 0 || e.stderr.Len() == 0:
		return fmt.Errorf("the snippet fail printed %.200q on standard output and %.200q on standard error", &e.stdout, &e.stderr)
	}
	return s.hello()
}

func checkBytes(s *session) error {
	return s.checkOutput(job{snippet: "bytes"}, []byte("\xff\x00\r\n"))
}

func checkStdin(s *session) error {
	noise := make([]byte, large)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It never fails.
	if err := s.checkOutput(job{snippet: "cat", stdin: noise}, noise); err != nil {
		return err
	}
	return s.expect(job{snippet: "cat"}, "")
}

func (s *session) checkOutput(j job, want []byte) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	e, err := s.succeed(j)
	if err != nil || bytes.Equal(e.stdout.Bytes(), want) {
		return err
	}
	got, at := e.stdout.Bytes(), 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	return fmt.Errorf("the snippet %s printed %d bytes where %d are due, and from byte %d they are [% .8x], not [% .8x]",
		j.snippet, len(got), len(want), at, got[at:], want[at:])
}

// checkLargeSource puts the snippet last, where a source that was cut short would lose it.
func checkLargeSource(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	blankLines := strings.Repeat(strings.Repeat(" ", 1023)+"\n", (protocol.MaxPayload-len(s.Snippets["hello"]))/1024)
	switch e, err := s.run(job{snippet: "hello", before: blankLines}); {
	case err != nil:
		return fmt.Errorf("with 16 MiB of blank lines in front, %w", err)
	case e.refusal.GetCode() == string(sdk.CodeTooLarge):
		return nil
	case !e.succeeded() || strings.TrimSpace(e.stdout.String()) != "hello":
		return fmt.Errorf("with 16 MiB of blank lines in front, %s and printed %.200q; run it, or refuse it as %s",
			e, &e.stdout, sdk.CodeTooLarge)
	}
	return nil
}

func checkValue(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	for _, input := range []string{
		`{"text": "\"\\\n<é😀>", "list": [1, -2.5, true, null, {}]}`,
		`{"text": "` + strings.Repeat("large ", large/6) + `"}`,
	} {
		e, err := s.succeed(job{snippet: "value", input: []byte(input)})
		if err != nil {
			return err
		}
		var given, returned any
		err = errors.Join(json.Unmarshal([]byte(input), &given), json.Unmarshal(e.result.GetValueJson(), &returned))
		if err != nil || !reflect.DeepEqual(given, returned) {
			return fmt.Errorf("an input of %d bytes, %.80s, came back as %d, %.80s",
				len(input), input, len(e.result.GetValueJson()), e.result.GetValueJson())
		}
	}
	return nil
}

func checkVariables(s *session) error {
	const name, value = "GREETING", "a=b é"
	if err := s.bind(grant{}); err != nil {
		return err
	}
	if err := s.expect(job{snippet: "env", arg: name, env: []string{name + "=" + value}}, value); err != nil {
		return err
	}
	if err := s.forbid(job{snippet: "env", arg: name}, value, "a guest saw the variable of an earlier exec"); err != nil {
		return err
	}
	return s.forbid(job{snippet: "env", arg: pluginVariable}, s.token, "a guest saw one of the plugin's own variables")
}

// forbid runs a job that may end in any way, but must not print the text.
func (s *session) forbid(j job, text, complaint string) error {
	e, err := s.run(j)
	if err == nil && e.printed(text) {
		return errors.New(complaint)
	}
	return err
}

func checkState(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	if err := s.expect(job{before: s.Snippets["remember"] + "\n", snippet: "recall"}, "canary"); err != nil {
		return fmt.Errorf("after remember, in the same exec, %w", err)
	}
	e, err := s.run(job{snippet: "recall"})
	if err == nil && strings.Contains(e.stdout.String(), "canary") {
		return errors.New("an exec saw what an earlier one left in memory; only files may outlive an exec")
	}
	return err
}

// spin starts a guest that never ends, and returns once it is running.
func (s *session) spin() (*execution, error) {
	e, err := s.begin(job{snippet: "spin"})
	if err != nil {
		return nil, err
	}
	if s.declared.GetCapabilities().GetStreaming() {
		err = e.until("the first output", func() bool { return e.printed("hello") })
	} else if err = e.until("the start", func() bool { return e.started }); err == nil {
		time.Sleep(200 * time.Millisecond)
	}
	if err == nil && (e.ended || e.result != nil) {
		err = fmt.Errorf("%s, and should never end", e)
	}
	return e, err
}

// stop cancels a guest that spin started.
func (e *execution) stop() error {
	e.cancel()
	if err := e.wait(); err != nil {
		return fmt.Errorf("after a cancel, %w", err)
	}
	if e.exited() {
		return fmt.Errorf("%s; a cancelled guest's result has none", e)
	}
	return nil
}

func checkStreaming(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	_, err := s.spin()
	return err
}

func checkCancellation(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	e, err := s.spin()
	if err != nil {
		return err
	}
	if err := e.stop(); err != nil {
		return err
	}
	return s.hello()
}

func checkConcurrency(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	first, err := s.spin()
	if err != nil {
		return err
	}
	if err := s.hello(); err != nil {
		return fmt.Errorf("beside another exec, %w", err)
	}
	if !s.declared.GetCapabilities().GetCancellable() {
		return nil
	}
	return first.stop()
}

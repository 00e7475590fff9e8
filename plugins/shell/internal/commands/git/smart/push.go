package smart

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Update is a change to one of a server's references. The zero ID stands for its absence.
type Update struct {
	Name     string
	From, To store.ID
	// Refusal is set by Push if the server did not make the change.
	Refusal string
}

// Shipment is what to push.
type Shipment struct {
	Updates []*Update
	// Objects are those that the server lacks.
	Objects []store.ID
	// Atomic asks for all of the updates or none, and Options are for the server's hooks.
	Atomic  bool
	Options []string
}

// Push sends a shipment. Its pack goes by way of a temporary file, so that it is never in memory.
func (r *Remote) Push(ctx context.Context, repo *store.Repository, s Shipment) error {
	text, err := r.commands(s, repo.Shallow())
	if err != nil {
		return err
	}
	body := &web.Body{}
	body.AddText(text)
	if slices.ContainsFunc(s.Updates, func(u *Update) bool { return !u.To.IsZero() }) {
		name := replace.TempName(sdk.TempDir + "/pack")
		file, err := r.Call.Files().OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		defer func() { _ = r.Call.Files().Unlink(name) }()
		if err := cmp.Or(repo.WritePack(ctx, file, s.Objects), file.Close(),
			body.AddFile(ctx, r.Call, name)); err != nil {
			return err
		}
	}
	answer, err := r.request(ctx, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	if !r.has("side-band-64k") {
		return readReport(answer.packets, s.Updates)
	}
	data := &bands{packets: answer.packets, messages: r.Call.Stderr}
	err = readReport(newPackets(data), s.Updates)
	_, _ = io.Copy(io.Discard, data) // The messages of hooks may follow.
	return err
}

func (r *Remote) commands(s Shipment, shallow map[store.ID]bool) (string, error) {
	needed := []string{"report-status"}
	if s.Atomic {
		needed = append(needed, "atomic")
	}
	if len(s.Options) > 0 {
		needed = append(needed, "push-options")
	}
	if i := slices.IndexFunc(needed, func(capability string) bool { return !r.has(capability) }); i >= 0 {
		return "", errors.New("the receiving end does not support " + needed[i])
	}
	var text strings.Builder
	for id := range shallow {
		text.WriteString(packet("shallow %s", id))
	}
	offered := "\x00" + r.offer(append(needed, "side-band-64k", "quiet", "agent="+agent)...)
	for _, u := range s.Updates {
		text.WriteString(packet("%s %s %s%s", u.From, u.To, u.Name, offered))
		offered = ""
	}
	text.WriteString(flush)
	for _, option := range s.Options {
		if len(option) > 60_000 || strings.Contains(option, "\n") {
			return "", errors.New("a push option must be one line")
		}
		text.WriteString(packet("%s", option))
	}
	if len(s.Options) > 0 {
		text.WriteString(flush)
	}
	return text.String(), nil
}

func readReport(report packets, updates []*Update) error {
	byName := map[string]*Update{}
	for _, u := range updates {
		u.Refusal, byName[u.Name] = "remote failed to report status", u
	}
	return report.lines(func(line string) error {
		verdict, rest, _ := strings.Cut(line, " ")
		name, reason, _ := strings.Cut(rest, " ")
		switch u := byName[name]; {
		case verdict == "unpack" && rest != "ok":
			return errors.New("remote unpack failed: " + rest)
		case u != nil && verdict == "ok":
			u.Refusal = ""
		case u != nil && verdict == "ng":
			u.Refusal = cmp.Or(reason, "failed")
		}
		return nil
	})
}

package smart

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/web"
)

// Order is what to fetch. There is one round of negotiation, so Have should name all that may be in common.
type Order struct {
	Want, Have []store.ID
	// Depth, unless it is 0, cuts history to so many commits from the tips or, if Relative, from where it ends now.
	Depth    int
	Relative bool
	// Tags asks also for the annotated tags of whatever is sent.
	Tags bool
}

// Fetch brings objects into a repository.
func (r *Remote) Fetch(ctx context.Context, repo *store.Repository, order Order) error {
	if order.Depth > 0 && !r.has("shallow") && !strings.Contains(r.capabilities["fetch"], "shallow") {
		return errors.New("the server does not support shallow clones")
	} else if !r.version2 && !r.has("side-band-64k") {
		return errors.New("the server is too old: it lacks side-band-64k")
	}
	body := &web.Body{}
	body.AddText(r.orderText(order, repo.Shallow()))
	answer, err := r.request(ctx, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	pack := &bands{packets: answer.packets, messages: r.Call.Stderr}
	delivery := store.Delivery{Pack: pack, Wanted: order.Want, Shallow: slices.Clone(r.shallow)}
	if err := r.readUpToPack(pack, &delivery); err != nil {
		return err
	}
	if order.Depth == 0 { // Then the server has no say over the history that is here already.
		delivery.Shallow = slices.DeleteFunc(delivery.Shallow, repo.Has)
	}
	return repo.Receive(ctx, delivery)
}

func (r *Remote) orderText(order Order, shallow map[store.ID]bool) string {
	options := []string{"ofs-delta", "no-progress"}
	if order.Tags {
		options = append(options, "include-tag")
	}
	if order.Relative {
		options = append(options, "deepen-relative")
	}
	var text strings.Builder
	offered := ""
	if r.version2 {
		text.WriteString(packet("command=fetch") + delimiter)
		for _, option := range options {
			text.WriteString(packet("%s", option))
		}
	} else {
		offered = r.offer(append(options, "multi_ack_detailed", "side-band-64k", "shallow", "agent="+agent)...)
	}
	for _, id := range order.Want {
		text.WriteString(packet("want %s%s", id, offered))
		offered = ""
	}
	for id := range shallow {
		text.WriteString(packet("shallow %s", id))
	}
	if order.Depth > 0 {
		text.WriteString(packet("deepen %d", order.Depth))
	}
	if !r.version2 {
		text.WriteString(flush)
	}
	for _, id := range order.Have {
		text.WriteString(packet("have %s", id))
	}
	text.WriteString(packet("done"))
	if r.version2 {
		text.WriteString(flush)
	}
	return text.String()
}

// readUpToPack reads the lines before the first packet of a band. Only those about shallow commits matter.
func (r *Remote) readUpToPack(pack *bands, delivery *store.Delivery) error {
	for {
		content, err := pack.next()
		if err != nil {
			return err
		} else if len(content) > 0 && content[0] <= errorBand {
			pack.take(content, nil)
			return nil
		} else if err := r.count(string(content)); err != nil {
			return err
		}
		word, rest, _ := strings.Cut(strings.TrimSpace(string(content)), " ")
		if id, ok := store.ParseID(rest); ok && word == "shallow" {
			delivery.Shallow = append(delivery.Shallow, id)
		} else if ok && word == "unshallow" {
			delivery.Unshallow = append(delivery.Unshallow, id)
		}
	}
}

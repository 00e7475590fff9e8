package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Signature says who did something, and when.
type Signature struct {
	Name, Email string
	When        time.Time
}

func (s Signature) String() string {
	return fmt.Sprintf("%s <%s> %d %s", s.Name, s.Email, s.When.Unix(), s.When.Format("-0700"))
}

// ParseSignature reads as much of a signature as there is.
func ParseSignature(text string) Signature {
	name, rest, _ := strings.Cut(text, "<")
	email, rest, _ := strings.Cut(rest, ">")
	secondsText, zoneText, _ := strings.Cut(strings.TrimSpace(rest), " ")
	seconds, _ := strconv.ParseInt(secondsText, 10, 64)
	zone, _ := strconv.Atoi(zoneText)
	when := time.Unix(seconds, 0).In(time.FixedZone("", zone/100*3600+zone%100*60))
	return Signature{strings.TrimSpace(name), email, when}
}

// Commit is a parsed commit.
type Commit struct {
	ID, Tree          ID
	Parents           []ID
	Author, Committer Signature
	Message           string
}

// Tag is a parsed annotated tag.
type Tag struct {
	Target  ID
	Kind    Kind
	Name    string
	Tagger  Signature
	Message string
}

func parseHeaders(content []byte, use func(key, value string)) (message string) {
	headers, message, _ := strings.Cut(string(content), "\n\n")
	for line := range strings.SplitSeq(headers, "\n") {
		key, value, _ := strings.Cut(line, " ")
		use(key, value)
	}
	return message
}

// ReadAs returns the content of an object that must be of a kind.
func (r *Repository) ReadAs(id ID, kind Kind) ([]byte, error) {
	o, err := r.Read(id)
	if err == nil && o.Kind != kind {
		err = fmt.Errorf("object %s is a %s, not a %s", id, o.Kind, kind)
	}
	return o.Content, err
}

// ReadCommit returns a commit. One at the edge of a shallow clone has no parents.
func (r *Repository) ReadCommit(id ID) (*Commit, error) {
	content, err := r.ReadAs(id, CommitKind)
	c := parseCommit(id, content)
	if r.Shallow()[id] {
		c.Parents = nil
	}
	return c, err
}

func parseCommit(id ID, content []byte) *Commit {
	c := &Commit{ID: id}
	c.Message = parseHeaders(content, func(key, value string) {
		switch named, _ := ParseID(value); key {
		case "tree":
			c.Tree = named
		case "parent":
			c.Parents = append(c.Parents, named)
		case "author":
			c.Author = ParseSignature(value)
		case "committer":
			c.Committer = ParseSignature(value)
		}
	})
	return c
}

// Shallow returns the commits whose parents were left out of a clone.
func (r *Repository) Shallow() map[ID]bool {
	if r.shallow == nil {
		r.shallow = map[ID]bool{}
		listed, _ := r.files.ReadFile(r.Common + "/shallow")
		for text := range strings.FieldsSeq(string(listed)) {
			id, _ := ParseID(text)
			r.shallow[id] = true
		}
	}
	return r.shallow
}

// markShallow adds commits to those that Shallow returns, or takes them out.
func (r *Repository) markShallow(ids []ID, shallow bool) error {
	if len(ids) == 0 {
		return nil
	}
	for _, id := range ids {
		r.Shallow()[id] = true
		if !shallow {
			delete(r.shallow, id)
		}
	}
	if len(r.shallow) == 0 {
		return r.files.RemoveAll(r.Common + "/shallow")
	}
	var lines []string
	for id := range r.shallow {
		lines = append(lines, id.String()+"\n")
	}
	slices.Sort(lines)
	return r.Replace(r.Common+"/shallow", strings.Join(lines, ""))
}

// Object returns the commit as it is stored.
func (c *Commit) Object() Object {
	content := fmt.Appendf(nil, "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		content = fmt.Appendf(content, "parent %s\n", parent)
	}
	return Object{CommitKind, fmt.Appendf(content, "author %s\ncommitter %s\n\n%s", c.Author, c.Committer, c.Message)}
}

// ParseTag reads the content of a tag.
func ParseTag(content []byte) (t Tag) {
	t.Message = parseHeaders(content, func(key, value string) {
		switch key {
		case "object":
			t.Target, _ = ParseID(value)
		case "type":
			t.Kind = Kind(value)
		case "tag":
			t.Name = value
		case "tagger":
			t.Tagger = ParseSignature(value)
		}
	})
	return t
}

// Object returns the tag as it is stored.
func (t Tag) Object() Object {
	const layout = "object %s\ntype %s\ntag %s\ntagger %s\n\n%s"
	return Object{TagKind, fmt.Appendf(nil, layout, t.Target, t.Kind, t.Name, t.Tagger, t.Message)}
}

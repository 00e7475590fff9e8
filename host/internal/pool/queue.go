package pool

import "slices"

// queue takes the workspaces in turn, and each one's calls in order, so that a busy workspace can't starve the rest.
type queue struct {
	lines  []*line
	length int
}

type line struct {
	key   string
	turns []*turn
}

type turn struct {
	want    Want
	granted chan *Lease
}

func (q *queue) join(want Want) *turn {
	t := &turn{want: want, granted: make(chan *Lease, 1)}
	i := q.index(want.Key)
	if i < 0 {
		i = len(q.lines)
		q.lines = append(q.lines, &line{key: want.Key})
	}
	q.lines[i].turns = append(q.lines[i].turns, t)
	q.length++
	return t
}

func (q *queue) index(key string) int {
	return slices.IndexFunc(q.lines, func(l *line) bool { return l.key == key })
}

// leave reports false if the turn has been granted already.
func (q *queue) leave(t *turn) bool {
	i := q.index(t.want.Key)
	if i < 0 {
		return false
	}
	l := q.lines[i]
	at := slices.Index(l.turns, t)
	if at < 0 {
		return false
	}
	q.length--
	if l.turns = slices.Delete(l.turns, at, at+1); len(l.turns) == 0 {
		q.lines = slices.Delete(q.lines, i, i+1)
	}
	return true
}

// serve grants all that it can. A line that is served goes to the back.
func (q *queue) serve(grant func(Want) *Lease) {
	for i := 0; i < len(q.lines); {
		l := q.lines[i]
		lease := grant(l.turns[0].want)
		if lease == nil {
			i++
			continue
		}
		l.turns[0].granted <- lease
		q.length--
		q.lines = slices.Delete(q.lines, i, i+1)
		if l.turns = l.turns[1:]; len(l.turns) > 0 {
			q.lines = append(q.lines, l)
		}
	}
}

package mirror

import "path"

// news is what may have changed on a side since it last sent its changes.
type news struct {
	// whole holds the roots that must be scanned throughout.
	whole rootSet
	// In the other roots, only these folders need be: those in which something happened, and those above them.
	folders map[string]bool
	// written and unlinked say in which roots a file was written to, and in which a name was moved, removed or replaced.
	written, unlinked rootSet
	// created says in which a name was made. It may be a hard link that is gone again by the time of the scan.
	created rootSet
}

// sent forgets all but the roots that can't be watched, and what the next news must be read with.
func (n *news) sent(unwatched rootSet) { *n = news{whole: unwatched, written: n.created} }

func (n *news) addFolder(name string) {
	if n.folders == nil {
		n.folders = map[string]bool{}
	}
	for ; name != "/" && !n.folders[name]; name = path.Dir(name) {
		n.folders[name] = true
	}
}

// throughout returns the roots in which events can't say where a change lies. A write raises one only for the name
// that it went through, so that is wherever a file has several names, or may have had.
func (n *news) throughout(linked rootSet) rootSet {
	return n.whole | n.written&(n.unlinked|linked)
}

func (n *news) empty() bool { return n.whole == 0 && len(n.folders) == 0 }

package journal

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/database"
)

// An entry in a spool is its length as four bytes, one of these kinds, and then its fields: each number a varint, and
// each text a varint length and the bytes.
const (
	kindBegin    = 'b'
	kindEnd      = 'e'
	kindWithdraw = 'w'

	lengthSize = 4
	// rowOverhead is roughly what a record costs besides its texts.
	rowOverhead = 256
)

type end struct {
	owner, id    string
	status       Status
	at           time.Time
	ending       string
	inlineOutput []byte
	// printed is the output's whole length, and stored what its files take.
	printed, stored int64
}

func encode(kind byte, numbers []int64, texts ...string) []byte {
	size := lengthSize + 1 + binary.MaxVarintLen64*(len(numbers)+len(texts))
	for _, text := range texts {
		size += len(text)
	}
	entry := append(make([]byte, lengthSize, size), kind)
	for _, n := range numbers {
		entry = binary.AppendVarint(entry, n)
	}
	for _, text := range texts {
		entry = append(binary.AppendVarint(entry, int64(len(text))), text...)
	}
	binary.LittleEndian.PutUint32(entry, uint32(len(entry)-lengthSize))
	return entry
}

func encodeBegin(e *Exec) []byte {
	return encode(kindBegin, []int64{e.Started.UnixMicro()},
		e.Owner, e.ID, e.Key, e.Host, e.Backend, e.Workspace, e.WorkspaceID, e.Fingerprint, e.Receipt, e.sourceStart())
}

func encodeEnd(e *end) []byte {
	return encode(kindEnd, []int64{e.at.UnixMicro(), e.printed, e.stored},
		e.owner, e.id, string(e.status), e.ending, string(e.inlineOutput))
}

func encodeWithdraw(e *Exec) []byte { return encode(kindWithdraw, nil, e.Owner, e.ID, e.Key) }

// fields reads an entry. One that a loss of power has garbled is only ever marked as such.
type fields struct {
	rest    []byte
	garbled bool
}

func (f *fields) number() int64 {
	n, size := binary.Varint(f.rest)
	f.garbled = f.garbled || size <= 0
	f.rest = f.rest[max(size, 0):]
	return n
}

func (f *fields) text() string {
	length := f.number()
	if length < 0 || length > int64(len(f.rest)) {
		f.garbled = true
		return ""
	}
	text := string(f.rest[:length])
	f.rest = f.rest[length:]
	return text
}

var errGarbled = errors.New("garbled entry")

// apply makes an entry's change to the database, and returns how much the journal grew.
func apply(tx *database.Tx, entry []byte) (size int64, err error) {
	f := &fields{rest: entry[1:]}
	switch entry[0] {
	case kindBegin:
		e := &Exec{
			Started: time.UnixMicro(f.number()), Owner: f.text(), ID: f.text(), Key: f.text(), Host: f.text(), Backend: f.text(),
			Workspace: f.text(), WorkspaceID: f.text(), Fingerprint: f.text(), Receipt: f.text(), Source: f.text(),
		}
		if !f.garbled {
			return begin(tx, e)
		}
	case kindEnd:
		e := &end{
			at: time.UnixMicro(f.number()), printed: f.number(), stored: f.number(),
			owner: f.text(), id: f.text(), status: Status(f.text()), ending: f.text(), inlineOutput: []byte(f.text()),
		}
		if !f.garbled {
			return e.apply(tx)
		}
	case kindWithdraw:
		err := tx.Query(func(row database.Row) { size = -row.ColumnInt64(0) },
			"DELETE FROM execs WHERE owner = ? AND id = ? AND key = ? RETURNING size", f.text(), f.text(), f.text())
		return size, err
	}
	return 0, errGarbled
}

// begin fills in the exec's claim, unless its ID is the host's own and so it has none.
func begin(tx *database.Tx, e *Exec) (size int64, err error) {
	if e.ID == e.Key {
		return insert(tx, e)
	}
	size = int64(len(e.Receipt))
	err = tx.Exec(`UPDATE execs SET backend = ?, workspace = ?, workspace_id = ?, started = ?, receipt = ?, size = size + ?
		WHERE owner = ? AND id = ? AND key = ?`,
		e.Backend, e.Workspace, e.WorkspaceID, e.Started.UnixMicro(), e.Receipt, size, e.Owner, e.ID, e.Key)
	if err != nil || !tx.Changed() {
		return 0, err
	}
	return size, nil
}

// insert returns a size of zero if the ID is taken.
func insert(tx *database.Tx, e *Exec) (size int64, err error) {
	size = int64(rowOverhead + len(e.Receipt) + len(e.sourceStart()))
	err = tx.Exec(`INSERT OR IGNORE INTO execs
		(owner, id, key, host, backend, workspace, workspace_id, started, status, size, fingerprint, receipt, source)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'running', ?, CAST(? AS BLOB), ?, CAST(? AS BLOB))`,
		e.Owner, e.ID, e.Key, e.Host, e.Backend, e.Workspace, e.WorkspaceID, e.Started.UnixMicro(), size,
		e.Fingerprint, e.Receipt, e.sourceStart())
	if err != nil || !tx.Changed() {
		return 0, err
	}
	return size, nil
}

func (e *end) apply(tx *database.Tx) (size int64, err error) {
	size = int64(len(e.ending)+len(e.inlineOutput)) + e.stored
	err = tx.Exec(`UPDATE execs SET status = ?, ended = ?, ending = ?, output = ?, output_size = ?, size = size + ?
		WHERE owner = ? AND id = ? AND status = 'running'`,
		string(e.status), e.at.UnixMicro(), e.ending, e.inlineOutput, e.printed, size, e.owner, e.id)
	if err != nil || !tx.Changed() {
		return 0, err
	}
	return size, nil
}

func addSize(tx *database.Tx, size int64) error {
	return tx.Exec("UPDATE installation SET journal_size = journal_size + ?", size)
}

package queue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
	"tappet/internal/util/atomicfile"
)

// witness notes each claim a second time, apart from the store. One flipped bit can make JetStream drop a claim without
// a word, and the call would then look as if it had never been sent.
//
// It does not sync: a note is lost only with the machine's power, and matters only if the store is damaged then too.
type witness struct {
	path string

	mu   sync.Mutex
	file *os.File
	size int64
}

// A note is a format's number, the call's key, and the sequence of the record that was claimed.
const noteFormat = "1 %s %d\n"

// mostNotes is in bytes, for each of two files. Together they have the last half a million claims or more.
const mostNotes = 24 << 20

func openWitness(path string) (*witness, error) {
	w := &witness{path: path}
	return w, w.open()
}

func (w *witness) open() (err error) {
	if w.file, err = os.OpenFile(w.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return err
	}
	info, err := w.file.Stat()
	if err == nil {
		w.size = info.Size()
	}
	return err
}

func (w *witness) note(key string, claimed uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.size >= mostNotes && os.Rename(w.path, w.path+".old") == nil {
		_ = w.file.Close()
		_ = w.open()
	}
	// The claim itself is stored, so the call goes on without its note.
	n, _ := fmt.Fprintf(w.file, noteFormat, key, claimed)
	w.size += int64(n)
}

func (w *witness) each(note func(key string, claimed uint64)) {
	for _, path := range []string{w.path + ".old", w.path} {
		text, _ := os.ReadFile(path)
		for line := range bytes.Lines(text) {
			if fields := bytes.Fields(line); len(fields) == 3 && string(fields[0]) == "1" {
				note(string(fields[1]), uint64(wire.Number(string(fields[2]))))
			}
		}
	}
}

func (w *witness) close() { _ = w.file.Close() }

// checkForDamage runs before any call is sent. A call that is back before its claim becomes unknown.
func (q *Queue) checkForDamage() {
	var resurrected []string
	var lastClaimed uint64
	q.mu.Lock()
	q.witness.each(func(key string, claimed uint64) {
		lastClaimed = claimed
		if e := q.index.entries[key]; e != nil && e.state() == queued.Queued && e.sequence <= claimed {
			resurrected = append(resurrected, key)
			// It is not run, even if marking it fails.
			e.written = e.sequence + 1
		}
	})
	unsettled := len(q.index.entries)
	q.mu.Unlock()
	slices.Sort(resurrected)
	resurrected = slices.Compact(resurrected)
	if len(resurrected) > 0 {
		q.reportDamage(fmt.Sprintf("the claims of %d calls have been lost; those are now unknown", len(resurrected)))
	} else if usage, err := q.store.Usage(q.ctx); err == nil && lastClaimed > 0 && usage.LastSequence <= lastClaimed {
		q.reportDamage("its newest records have been lost, and calls may have been with them")
	}
	if expected, isKnown := q.takeOrderlyEnd(); isKnown && unsettled < expected {
		q.reportDamage(fmt.Sprintf("it had %d calls left at its last stop, and has only %d", expected, unsettled))
	}
	for _, key := range resurrected {
		q.markUnknown(q.ctx, key)
	}
}

func (q *Queue) markUnknown(ctx context.Context, key string) {
	r, err := q.store.Get(ctx, key)
	if err == nil && r.State == queued.Queued {
		r.Attempts++
		r.Error, r.Message = wire.QueueDown.Code, "the queue's store has lost its claim; the call may have run"
		err = q.end(r, queued.Unknown)
	}
	if err != nil && !errors.Is(err, callstore.ErrConflict) {
		q.reportDamage(fmt.Sprintf("the call %s cannot be marked as unknown: %v", key, err))
	}
}

func (q *Queue) orderlyEndPath() string { return filepath.Join(q.options.Store.Dir, "left") }

// noteOrderlyEnd counts only the calls that are certain to be there at the next start.
func (q *Queue) noteOrderlyEnd() {
	q.mu.Lock()
	defer q.mu.Unlock()
	left := 0
	for _, e := range q.index.entries {
		if e.isFree() {
			left++
		}
	}
	if !q.store.IsShared() {
		_ = atomicfile.Write(q.orderlyEndPath(), fmt.Appendf(nil, "1 %d\n", left), 0o600)
	}
}

func (q *Queue) takeOrderlyEnd() (left int, isKnown bool) {
	text, _ := os.ReadFile(q.orderlyEndPath())
	_, err := fmt.Sscanf(string(text), "1 %d", &left)
	return left, os.Remove(q.orderlyEndPath()) == nil && err == nil && !q.store.IsShared()
}

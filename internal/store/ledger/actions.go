package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"tappet/internal/observe/audit"
	"tappet/internal/store"
)

// Actions is a control plane's log of admin actions: a file for each month, with a document on each line.
// Tappet only ever appends to those, and removes none. It is safe for concurrent use.
type Actions struct {
	dir string
	mu  sync.Mutex
}

// OpenActions returns the log in a state folder.
func OpenActions(stateDir string) *Actions { return &Actions{dir: filepath.Join(stateDir, "actions")} }

func monthFile(t time.Time) string { return t.UTC().Format("2006-01") + ".jsonl" }

// Append returns once the action is on disk.
func (a *Actions) Append(action audit.Action) error {
	line, err := store.Encode(action)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := os.MkdirAll(a.dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(a.dir, monthFile(action.Time)), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if endsMidLine(file) {
		line = append([]byte{'\n'}, line...)
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Sync(), file.Close())
}

// endsMidLine is true after a crash or a full disk, whose half line must not spoil the next.
func endsMidLine(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	var last [1]byte
	_, _ = file.ReadAt(last[:], info.Size()-1)
	return last[0] != '\n'
}

// Since returns the newest actions from a time on.
func (a *Actions) Since(since time.Time) (log audit.ActionLog) {
	files, err := os.ReadDir(a.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Missing = append(log.Missing, err.Error())
	}
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".jsonl" && file.Name() >= monthFile(since) {
			a.read(file.Name(), since, &log)
		}
	}
	if extra := len(log.Actions) - audit.MaxActions; extra > 0 {
		log.Actions = slices.Delete(log.Actions, 0, extra)
		log.Missing = append(log.Missing, fmt.Sprintf("%d earlier actions are only in the files in %s", extra, a.dir))
	}
	return log
}

func (a *Actions) read(name string, since time.Time, log *audit.ActionLog) {
	a.mu.Lock()
	text, err := os.ReadFile(filepath.Join(a.dir, name))
	a.mu.Unlock()
	if err != nil {
		log.Missing = append(log.Missing, err.Error())
	}
	damaged := 0
	for line := range bytes.Lines(text) {
		var action audit.Action
		if store.Decode(line, &action) != nil {
			damaged++
		} else if !action.Time.Before(since) {
			log.Actions = append(log.Actions, action)
		}
	}
	if damaged > 0 {
		log.Missing = append(log.Missing, fmt.Sprintf("%d lines of %s are damaged", damaged, filepath.Join(a.dir, name)))
	}
}

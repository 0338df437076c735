// Package workdir gives each invoker a folder for its containers, and finds the folders of invokers that have died.
//
// The folders are side by side, so that any invoker can clean up after any other, whatever became of its state folder.
package workdir

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tappet/internal/util/atomicfile"
	"tappet/internal/util/filelock"
)

const (
	format     = 1
	recordFile = "owner.json"
)

// Record says where an invoker's containers can be found. It is written before the first is made.
type Record struct {
	Format int `json:"format"`
	// Cgroups are the folders in which runc makes its groups.
	Cgroups []string `json:"cgroups,omitempty"`
	// DockerHost is the engine's address.
	DockerHost string `json:"docker_host,omitempty"`
}

// Dir is one invoker's folder, locked for as long as it lives.
type Dir struct {
	Record
	// ID is unique on the machine, and starts the name of each container.
	ID, Path string
	lock     *os.File
}

// New makes a folder below root.
func New(root string, record Record) (*Dir, error) {
	record.Format = format
	data, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	for {
		d := &Dir{Record: record, ID: "tappet-" + strings.ToLower(rand.Text()[:12])}
		d.Path = filepath.Join(root, d.ID)
		if err := os.MkdirAll(d.Path, 0o700); err != nil {
			return nil, err
		}
		// Another invoker's sweep may take the empty folder first.
		if d.lock, err = filelock.Exclusive(d.Path); errors.Is(err, filelock.ErrBusy) {
			continue
		} else if err != nil {
			return nil, err
		}
		if err := atomicfile.Write(filepath.Join(d.Path, recordFile), data, 0o600); err != nil {
			return nil, errors.Join(err, d.Close(nil))
		}
		return d, nil
	}
}

// Close removes the folder, unless the clean-up of its containers failed: then a later Sweep tries again.
func (d *Dir) Close(cleanUp error) error {
	defer d.lock.Close()
	if cleanUp != nil {
		return fmt.Errorf("remove the containers of %s: %w", d.ID, cleanUp)
	}
	return os.RemoveAll(d.Path)
}

// Sweep cleans up and removes each folder below root whose invoker has died.
func Sweep(root string, cleanUp func(*Dir) error) error {
	entries, _ := os.ReadDir(root)
	var failures []error
	for _, entry := range entries {
		d := &Dir{ID: entry.Name(), Path: filepath.Join(root, entry.Name())}
		var err error
		if d.lock, err = filelock.Exclusive(d.Path); err != nil {
			continue
		}
		if err = d.read(); errors.Is(err, fs.ErrNotExist) {
			err = nil
		} else if err == nil {
			err = cleanUp(d)
		}
		failures = append(failures, d.Close(err))
	}
	return errors.Join(failures...)
}

func (d *Dir) read() error {
	data, err := os.ReadFile(filepath.Join(d.Path, recordFile))
	if err == nil {
		err = json.Unmarshal(data, &d.Record)
	}
	if err == nil && d.Format != format {
		err = fmt.Errorf("its record is in format %d, and this Tappet reads format %d", d.Format, format)
	}
	return err
}

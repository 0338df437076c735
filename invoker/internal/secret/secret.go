// Package secret gives a function its secrets, and keeps them out of what the function prints.
package secret

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// DirVariable tells a function the folder of its secrets.
const DirVariable = "TAPPET_SECRETS"

const (
	maxSize = 1 << 20
	// Hiding anything shorter would garble ordinary output.
	minHidden = 4
	hidden    = "[secret]"
)

// Value prints as a placeholder, whatever the verb.
type Value string

// Format implements fmt.Formatter.
func (Value) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, hidden) }

// MarshalText keeps the value out of JSON and of structured logs.
func (Value) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// Set holds secrets by name.
type Set map[string]Value

// Read reads the files. Relative paths start from dir.
func Read(dir string, paths map[string]string) (Set, error) {
	set := Set{}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		data, err := ReadFile(Path(dir, paths[name]), maxSize)
		if err != nil {
			// The path is left out, in case somebody wrote the secret itself in its place.
			return nil, fmt.Errorf("cannot read the file of the secret %q: %w", name, err)
		}
		set[name] = Value(data)
	}
	return set, nil
}

// Path is where a function's file is on a worker whose folder is dir.
func Path(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// ReadFile reads a regular file of at most limit bytes. It never blocks on a pipe, and its errors do not name the path.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failure.Err
	}
	defer file.Close()
	switch info, err := file.Stat(); {
	case err != nil || !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > limit:
		return nil, fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return io.ReadAll(io.LimitReader(file, limit))
}

// Hider returns what replaces the secrets in a line of output. Each line of a secret is hidden by itself.
func (s Set) Hider() func(line string) string { return hider(maps.Values(s)) }

func hider(values iter.Seq[Value]) func(line string) string {
	var pieces, pairs []string
	for value := range values {
		for line := range strings.Lines(string(value)) {
			line = strings.TrimSpace(line)
			if len(line) >= minHidden {
				pieces = append(pieces, line)
			}
		}
	}
	// One secret may start with another.
	slices.SortFunc(pieces, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, piece := range pieces {
		pairs = append(pairs, piece, hidden)
	}
	return strings.NewReplacer(pairs...).Replace
}

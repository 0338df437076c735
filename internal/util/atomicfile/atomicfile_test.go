package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantOnly(t *testing.T, path, text string, mode fs.FileMode) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	if files, _ := os.ReadDir(filepath.Dir(path)); string(data) != text || info.Mode() != mode || len(files) != 1 {
		t.Errorf("found %q with mode %v among %v, want %q with mode %v, alone", data, info.Mode(), files, text, mode)
	}
}

func TestWriteLeavesAnOpenReaderTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, Write(path, []byte("old"), 0o644))
	reader, err := os.Open(path)
	must(t, err)
	defer reader.Close()
	must(t, Write(path, []byte("new"), 0o600))
	wantOnly(t, path, "new", 0o600)
	if data, _ := io.ReadAll(reader); string(data) != "old" {
		t.Errorf("the reader got %q", data)
	}
}

func TestCreateNeverReplaces(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, Create(path, []byte("first"), 0o644))
	if err := Create(path, []byte("second"), 0o600); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v, want fs.ErrExist", err)
	}
	wantOnly(t, path, "first", 0o644)
}

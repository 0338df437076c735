package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAnArchiveDependsOnlyOnContent(t *testing.T) {
	packed := func(text string, mode os.FileMode, modified time.Time) []byte {
		path := filepath.Join(t.TempDir(), "tappet")
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, modified, modified); err != nil {
			t.Fatal(err)
		}
		archive, err := pack("folder", []entry{{path, 0o755}})
		if err != nil {
			t.Fatal(err)
		}
		return archive
	}
	first := packed("one", 0o600, time.Unix(1, 0))
	if !bytes.Equal(first, packed("one", 0o755, time.Now())) {
		t.Error("a file's place, mode or time changed the archive")
	}
	if bytes.Equal(first, packed("two", 0o600, time.Unix(1, 0))) {
		t.Error("its content did not")
	}
}

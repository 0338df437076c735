package source

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestReadFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, size := range map[string]int{"largest": MaxSize, "larger": MaxSize + 1} {
		if err := os.WriteFile(name, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := syscall.Mkfifo("pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	if file, found := ReadFile("largest"); found != nil || len(file.Text) != MaxSize {
		t.Errorf("read %d bytes of the largest file: %s", len(file.Text), found)
	}
	for path, want := range map[string]string{
		"larger": "larger than 8 MiB", "pipe": "not a regular file", ".": "it is a folder", filepath.Join("no", "file"): "no such file",
	} {
		_, found := ReadFile(path)
		if !strings.HasPrefix(found.String(), path+": error") || !strings.Contains(found.String(), want) {
			t.Errorf("ReadFile(%q) gave %q, want %q", path, found, want)
		}
	}
}

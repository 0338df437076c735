package secret

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tappet/internal/spec"
)

func TestValueNeverPrints(t *testing.T) {
	set := Set{"key": "hunter2"}
	encoded, _ := json.Marshal(set)
	text := fmt.Sprintf("%v %+v %#v %s %q %s", set, set, set, set["key"], set["key"], encoded)
	if strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestHider(t *testing.T) {
	hide := Set{"a": "token", "b": "token-and-more\r\n", "c": "first line\nsecond line", "short": "1"}.Hider()
	if got := hide("1 token-and-more, token; second line"); got != "1 [secret], [secret]; [secret]" {
		t.Error(got)
	}
}

func TestUnreadable(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(syscall.Mkfifo(dir+"/pipe", 0o600), os.WriteFile(dir+"/large", make([]byte, maxSize+1), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"hunter2": "no such file", "pipe": "not a regular file", dir + "/large": "larger than 1 MiB",
	} {
		_, err := Read(dir, map[string]string{"key": path})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAMissingFileHidesNoChangeOfAStoredSecret(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	if err := os.WriteFile(file, []byte("on disk"), 0o600); err != nil {
		t.Fatal(err)
	}
	f := spec.DefaultFunction()
	f.Secrets, f.StoredSecrets = map[string]string{"file": file}, map[string]string{"stored": "s"}
	vault := NewVault(dir)
	put := func(version int64) {
		vault.Put(
			[]spec.Secret{{ID: spec.SecretID(spec.MainProject, "s"), Version: version, Value: fmt.Append(nil, version)}},
		)
	}
	changed := func() bool {
		look := func() []string { return vault.Changed(func() []*spec.Function { return []*spec.Function{&f} }) }
		// A change counts once it has been seen twice.
		return len(look())+len(look()) > 0
	}
	put(1)
	if _, err := vault.Open("f", f); err != nil || os.Remove(file) != nil || changed() {
		t.Fatal("the file alone makes a change, or", err)
	}
	if put(2); !changed() {
		t.Error("the new value goes unnoticed")
	}
}

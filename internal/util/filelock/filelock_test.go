package filelock

import (
	"errors"
	"os"
	"testing"
	"time"
)

func TestSharedHoldersKeepOutAnExclusiveOne(t *testing.T) {
	dir := t.TempDir()
	first, err := Shared(dir)
	if err != nil {
		t.Fatal(err)
	}
	second, err := Shared(dir)
	if err != nil {
		t.Fatalf("a second shared lock: %v", err)
	}
	_ = first.Close()
	if _, err := Exclusive(dir); !errors.Is(err, ErrBusy) {
		t.Errorf("beside a shared lock: %v", err)
	}
	time.AfterFunc(10*time.Millisecond, func() { _ = second.Close() })
	alone, err := AwaitExclusive(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer alone.Close()
	if _, err := Shared(dir); !errors.Is(err, ErrBusy) {
		t.Errorf("beside an exclusive lock: %v", err)
	}
}

func TestAFolderThatItsHolderRemovedIsNotLocked(t *testing.T) {
	dir := t.TempDir()
	holder, err := Exclusive(dir)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(10*time.Millisecond, func() {
		_ = os.Remove(dir)
		_ = holder.Close()
	})
	if _, err := AwaitExclusive(dir); !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
}

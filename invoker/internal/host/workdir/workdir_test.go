package workdir

import (
	"errors"
	"os"
	"slices"
	"testing"
)

func TestSweepTakesOnlyTheDeadAndTriesAgain(t *testing.T) {
	root := t.TempDir()
	living, err1 := New(root, Record{DockerHost: "living"})
	dead, err2 := New(root, Record{DockerHost: "dead"})
	if err := errors.Join(err1, err2, dead.lock.Close()); err != nil {
		t.Fatal(err)
	}
	var seen []string
	for _, failure := range []error{errors.New("the engine is down"), nil} {
		err := Sweep(root, func(d *Dir) error {
			seen = append(seen, d.DockerHost)
			return failure
		})
		if !errors.Is(err, failure) {
			t.Errorf("got %v, want %v", err, failure)
		}
	}
	if err := living.Close(nil); err != nil {
		t.Error(err)
	}
	if left, _ := os.ReadDir(root); len(left) > 0 || !slices.Equal(seen, []string{"dead", "dead"}) {
		t.Errorf("cleaned %q, and left %v", seen, left)
	}
}

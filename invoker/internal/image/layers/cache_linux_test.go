package layers

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/internal/testbed"
	. "tappet/internal/testbed/imagebed" //nolint:staticcheck // Layers read best as plain lists.
	"tappet/invoker/internal/host/namespace"
)

func newCache(t *testing.T, limit int64) Cache {
	if err := namespace.WithPrivateMounts("/", func() error { return nil }); err != nil {
		testbed.Missing(t, "unpacking needs root: "+err.Error())
	}
	return Cache{t.TempDir(), limit}
}

func digests(t *testing.T, image v1.Image) []v1.Hash {
	config, err := image.ConfigFile()
	testbed.Must(t, err)
	return config.RootFS.DiffIDs
}

func fetch(t *testing.T, c Cache, image v1.Image) (*Stack, error) {
	return c.Fetch(t.Context(), digests(t, image), image, func(string) {})
}

func has(t *testing.T, c Cache, image v1.Image) bool {
	stack, err := c.Fetch(t.Context(), digests(t, image), nil, func(string) {})
	if err == nil {
		stack.Release()
	} else if !errors.Is(err, ErrNotCached) {
		t.Fatal(err)
	}
	return err == nil
}

func TestStackedLayersShowWhatWasApplied(t *testing.T) {
	c := newCache(t, 1<<20)
	for name, test := range histories {
		stack, err := fetch(t, c, Image(t, v1.Config{}, Layer(t, test.lower...), Layer(t, test.upper...)))
		testbed.Must(t, err)
		testbed.Must(t, namespace.WithPrivateMounts(t.TempDir(), func() error {
			err := namespace.MountOverlay(stack.Dirs, true)
			if got := list(namespace.Merged); got != test.want {
				t.Errorf("%s: got %s, want %s", name, got, test.want)
			}
			return err
		}))
		stack.Release()
	}
}

func TestLimit(t *testing.T) {
	c := newCache(t, 250<<10)
	sized := func(name string, kib int) v1.Image {
		return Image(t, v1.Config{}, Layer(t, File(name, strings.Repeat("x", kib<<10))))
	}
	held, idle, next := sized("held", 100), sized("idle", 100), sized("next", 100)
	inUse, err := fetch(t, c, held)
	testbed.Must(t, err)
	defer inUse.Release()
	for _, image := range []v1.Image{idle, next} {
		stack, err := fetch(t, c, image)
		testbed.Must(t, err)
		stack.Release()
	}
	if _, err := fetch(t, c, sized("huge", 251)); err == nil || !strings.Contains(err.Error(), "does not fit") {
		t.Errorf("an image above the limit: %v", err)
	}
	if !has(t, c, held) || has(t, c, idle) || !has(t, c, next) {
		t.Error("the cache should have lost only the image that was idle longest")
	}
	if _, err := fetch(t, c, sized("crowded out", 200)); err == nil || !has(t, c, held) {
		t.Errorf("an image that fits only in place of one in use: %v", err)
	}
}

func TestLayerMustMatchItsDigest(t *testing.T) {
	c := newCache(t, 1<<20)
	genuine, other := Image(t, v1.Config{}, Layer(t, File("a", "1"))), Image(t, v1.Config{}, Layer(t, File("a", "2")))
	_, err := c.Fetch(t.Context(), digests(t, genuine), other, func(string) {})
	if err == nil || !strings.Contains(err.Error(), "digest") || has(t, c, genuine) {
		t.Errorf("got %v", err)
	}
}

func TestUnfinishedLayerIsUnpackedAgain(t *testing.T) {
	c, image := newCache(t, 1<<20), Image(t, v1.Config{}, Layer(t, File("a", "whole")))
	stack, err := fetch(t, c, image)
	testbed.Must(t, err)
	stack.Release()
	testbed.Must(t,
		errors.Join(os.Remove(filepath.Join(stack.Dirs[0], "..", sizeFile)), os.Truncate(stack.Dirs[0]+"/a", 2)))
	stack, err = fetch(t, c, image)
	testbed.Must(t, err)
	defer stack.Release()
	if got := list(stack.Dirs[0]); got != "a=whole" {
		t.Error(got)
	}
}

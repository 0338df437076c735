package code

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tappet/internal/code/blobs"
	"tappet/internal/testbed/imagebed"
	"tappet/invoker/internal/image/layers"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// worker is a store with a control plane's blobs at hand.
type worker struct {
	*Store
	t      *testing.T
	blobs  *blobs.Store
	cache  layers.Cache
	tamper func([]byte) []byte
	// fetched counts the layers that it has asked for.
	fetched int
}

func newWorker(t *testing.T) *worker {
	w := &worker{t: t, blobs: blobs.NewStore(t.TempDir()), cache: layers.In(t.TempDir(), 1<<20)}
	w.Store = New(Options{
		Cache: func() (layers.Cache, error) { return w.cache, nil },
		Fetch: func(_ context.Context, request blobs.Request, to io.Writer) error {
			var sent bytes.Buffer
			must(t, w.blobs.Send(request, &sent))
			data := sent.Bytes()
			if request.Blobs[0] != request.Manifest {
				w.fetched += len(request.Blobs)
				if w.tamper != nil {
					data = w.tamper(data)
				}
			}
			_, err := to.Write(data)
			return err
		},
		Wanted: func() []string { return nil },
		Log:    slog.New(slog.DiscardHandler),
	})
	t.Cleanup(w.Close)
	return w
}

// open has a layer for each entry.
func (w *worker) open(entries ...imagebed.Entry) (Folder, error) {
	var all []blobs.Layer
	for _, entry := range entries {
		var layer bytes.Buffer
		compressed := gzip.NewWriter(&layer)
		_, _ = compressed.Write(imagebed.Tar(w.t, entry))
		must(w.t, compressed.Close())
		all = append(all, blobs.Layer{Digest: blobs.Digest(layer.Bytes()), Size: int64(layer.Len())})
		must(w.t, w.blobs.Put(blobs.Digest(layer.Bytes()), &layer))
	}
	manifest := blobs.EncodeManifest(all)
	must(w.t, w.blobs.Put(blobs.Digest(manifest), bytes.NewReader(manifest)))
	return w.Open(w.t.Context(), blobs.Digest(manifest), true)
}

func TestAnEditDownloadsOnlyWhatChangedOrWasTouched(t *testing.T) {
	w := newWorker(t)
	shared := []imagebed.Entry{
		imagebed.File("lib/kept", "kept"), imagebed.File("lib/touched", "as shipped"), imagebed.Symlink("link", "lib/kept"),
	}
	first, err := w.open(append(shared, imagebed.File("app", "one"))...)
	must(t, err)
	touched := filepath.Join(first.Path, "lib/touched")
	must(t, os.Chmod(touched, 0o644))
	must(t, os.WriteFile(touched, []byte("written by the function"), 0o644))

	w.fetched = 0
	second, err := w.open(append(shared, imagebed.File("app", "two"))...)
	must(t, err)
	first.Release()
	w.sweep(nil, time.Now().Add(time.Hour))
	for name, want := range map[string]string{"app": "two", "link": "kept", "lib/touched": "as shipped"} {
		if got, err := os.ReadFile(filepath.Join(second.Path, name)); string(got) != want {
			t.Errorf("%s has %q, %v", name, got, err)
		}
	}
	if _, err := os.Stat(first.Path); w.fetched != 2 || err == nil {
		t.Errorf("it fetched %d layers, and of the first folder found %v", w.fetched, err)
	}
}

func TestBadLayersLeaveNothing(t *testing.T) {
	outside := t.TempDir()
	for want, entries := range map[string][]imagebed.Entry{
		`the path "../x" leads out`:  {imagebed.File("../x", "")},
		`the link "up" leads out`:    {imagebed.Symlink("up", "..")},
		`the link "door" leads out`:  {imagebed.Symlink("door", outside), imagebed.File("door/x", "")},
		"not a file, a folder or a":  {imagebed.HardLink("x", "/etc/passwd")},
		"does not fit in the image":  {imagebed.File("large", strings.Repeat("x", 2<<20))},
		"does not match its digest.": {imagebed.File("x", "")},
	} {
		w := newWorker(t)
		if tampers := strings.HasSuffix(want, "."); tampers {
			// The byte for the system that compressed it has no checksum of gzip's.
			w.tamper = func(data []byte) []byte { data[9]++; return data }
		}
		_, err := w.open(entries...)
		if err == nil || !strings.Contains(err.Error()+".", want) {
			t.Errorf("got %v, want %q", err, want)
		}
		left, _ := os.ReadDir(w.cache.Dir)
		escaped, _ := os.ReadDir(outside)
		if len(left)+len(escaped) > 0 {
			t.Errorf("%s: it left %v, and %v outside", want, left, escaped)
		}
	}
}

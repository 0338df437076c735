package blobs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// put stores a manifest whose layers have these texts.
func put(t testing.TB, s *Store, texts ...string) (manifest string) {
	var layers []Layer
	for _, text := range texts {
		layers = append(layers, Layer{Digest([]byte(text)), int64(len(text))})
		must(t, s.Put(Digest([]byte(text)), strings.NewReader(text)))
	}
	text := EncodeManifest(layers)
	must(t, s.Put(Digest(text), bytes.NewReader(text)))
	return Digest(text)
}

func TestABrokenDownloadGoesOnWhereItWas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, to := NewStore(t.TempDir()), NewStore(t.TempDir())
		had := strings.Repeat("had", 100)
		manifest := put(t, from, strings.Repeat("a", 100), had, "b", strings.Repeat("c", 21))
		put(t, to, had)
		sent := 0
		breaking := func(_ context.Context, request Request, w io.Writer) error {
			var all bytes.Buffer
			must(t, from.Send(request, &all))
			n, _ := w.Write(all.Next(7))
			if request.Blobs[0] != manifest {
				sent += n
			}
			if all.Len() > 0 {
				return io.ErrUnexpectedEOF
			}
			return nil
		}
		must(t, to.Copy(t.Context(), Download{Manifest: manifest, Fetch: breaking}))
		if !to.HasWhole(manifest) || sent != 122 {
			t.Errorf("whole: %t, after %d bytes of layers", to.HasWhole(manifest), sent)
		}
	})
}

func TestNothingPassesUnderAWrongDigest(t *testing.T) {
	s := NewStore(t.TempDir())
	manifest, layer := put(t, s, "layer"), Digest([]byte("layer"))
	if err := s.Put(Digest([]byte("one")), strings.NewReader("other")); !errors.Is(err, ErrDamaged) {
		t.Errorf("a wrong upload: %v", err)
	}
	if err := s.Put("sha256:../../escape", strings.NewReader("")); err == nil {
		t.Error("a path was taken for a digest")
	}
	put(t, s, "another function's")
	foreign := Request{Manifest: manifest, Blobs: []string{Digest([]byte("another function's"))}}
	if err := s.Send(foreign, io.Discard); !errors.Is(err, ErrDenied) {
		t.Errorf("a layer of another manifest: %v", err)
	}
	path, _ := s.path(layer)
	must(t, os.WriteFile(path, []byte("rotten"), 0o600))
	if err := s.Send(Request{Manifest: manifest, Blobs: []string{layer}}, io.Discard); !errors.Is(err, ErrDamaged) {
		t.Errorf("a damaged layer: %v", err)
	}
	if s.Keep(layer) {
		t.Error("an apply would not send the damaged layer again")
	}
}

func TestCollectKeepsWhatIsNeededOrNew(t *testing.T) {
	s := NewStore(t.TempDir())
	stored, dropped := put(t, s, "shared", "new"), put(t, s, "shared", "old")
	must(t, s.Collect([]string{stored}, time.Now().Add(-time.Hour)))
	if !s.HasWhole(dropped) {
		t.Error("what an apply has just uploaded was collected")
	}
	must(t, s.Collect([]string{stored}, time.Now().Add(time.Hour)))
	if !s.HasWhole(stored) || s.Keep(dropped) || s.Keep(Digest([]byte("old"))) {
		t.Errorf("the stored one is whole: %t; the dropped one is there: %t", s.HasWhole(stored), s.Keep(dropped))
	}
}

func FuzzDecodeManifest(f *testing.F) {
	f.Add(EncodeManifest([]Layer{{Digest(nil), 1}}))
	f.Fuzz(func(t *testing.T, text []byte) {
		layers, _ := DecodeManifest(bytes.NewReader(text))
		for _, layer := range layers {
			if _, err := NewStore("").path(layer.Digest); err != nil || layer.Size <= 0 {
				t.Errorf("it let %v through", layer)
			}
		}
	})
}

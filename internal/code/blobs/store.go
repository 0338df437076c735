package blobs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"tappet/internal/spec"
	"tappet/internal/util/atomicfile"
)

// Store is a control plane's folder of blobs, which is made with the first. It is safe for concurrent use.
type Store struct{ dir string }

// NewStore returns the store below dir, in a folder whose name states its format.
func NewStore(dir string) *Store { return &Store{filepath.Join(dir, "code", "v1")} }

func (s *Store) path(digest string) (string, error) {
	return filepath.Join(s.dir, strings.TrimPrefix(digest, "sha256:")), spec.CheckDigest(digest)
}

// Put stores a blob durably, if it has the digest.
func (s *Store) Put(digest string, content io.Reader) error {
	path, err := s.path(digest)
	if err == nil {
		err = os.MkdirAll(s.dir, 0o700)
	}
	if err != nil {
		return err
	}
	return atomicfile.Stream(path, 0o600, func(file io.Writer) error {
		return CopyVerified(file, io.LimitReader(content, MaxBlob), digest)
	})
}

// Keep reports whether the store has the blob. If so, Collect leaves it alone for a while.
func (s *Store) Keep(digest string) bool {
	path, err := s.path(digest)
	return err == nil && os.Chtimes(path, time.Time{}, time.Now()) == nil
}

// Open returns a blob that has been checked. It removes a damaged one, so that a peer or an apply supplies it again.
func (s *Store) Open(digest string) (*os.File, error) {
	path, err := s.path(digest)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrMissing
	} else if err != nil {
		return nil, err
	}
	if err = CopyVerified(io.Discard, file, digest); errors.Is(err, ErrDamaged) {
		err = errors.Join(err, os.Remove(path))
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return file, nil
}

// Layers returns those of a manifest.
func (s *Store) Layers(manifest string) ([]Layer, error) {
	file, err := s.Open(manifest)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return DecodeManifest(file)
}

// Lacking returns those of the layers that the store does not have, and keeps the others.
func (s *Store) Lacking(layers []Layer) (lacking []Layer) {
	for _, layer := range layers {
		if !s.Keep(layer.Digest) {
			lacking = append(lacking, layer)
		}
	}
	return lacking
}

// HasWhole reports whether the store has a manifest and all its layers.
func (s *Store) HasWhole(manifest string) bool {
	layers, err := s.Layers(manifest)
	return err == nil && s.Keep(manifest) && len(s.Lacking(layers)) == 0
}

// IsEmpty reports whether the store has nothing to collect.
func (s *Store) IsEmpty() bool {
	files, _ := os.ReadDir(s.dir)
	return len(files) == 0
}

// Collect removes what none of the manifests needs, unless it was stored or kept after a time.
// That spares the blobs of an apply that is under way.
func (s *Store) Collect(manifests []string, unusedSince time.Time) error {
	needed := map[string]bool{}
	for _, manifest := range manifests {
		layers, err := s.Layers(manifest)
		if err != nil && !errors.Is(err, ErrMissing) {
			return err
		}
		needed[manifest] = true
		for _, layer := range layers {
			needed[layer.Digest] = true
		}
	}
	files, err := os.ReadDir(s.dir)
	for _, file := range files {
		info, statErr := file.Info()
		if statErr == nil && !needed["sha256:"+file.Name()] && info.ModTime().Before(unusedSince) {
			err = errors.Join(err, os.Remove(filepath.Join(s.dir, file.Name())))
		}
	}
	return err
}

// Send answers a request from the store. It refuses a blob that is no part of the request's manifest.
func (s *Store) Send(request Request, to io.Writer) error {
	layers, err := s.Layers(request.Manifest)
	if err != nil {
		return err
	}
	sizes := map[string]int64{}
	for _, layer := range layers {
		sizes[layer.Digest] = layer.Size
	}
	skip := request.Offset
	for _, digest := range request.Blobs {
		size, isLayer := sizes[digest]
		switch {
		case !isLayer && digest != request.Manifest:
			return ErrDenied
		case isLayer && skip >= size:
			skip -= size
			continue
		}
		if err := s.sendFrom(digest, skip, to); err != nil {
			return err
		}
		skip = 0
	}
	return nil
}

func (s *Store) sendFrom(digest string, offset int64, to io.Writer) error {
	file, err := s.Open(digest)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, io.NewSectionReader(file, offset, MaxBlob))
	return err
}

package image

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func openLayout(path string) (v1.Image, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w on this worker", ErrMissing)
	}
	index, err := layout.ImageIndexFromPath(path)
	if err != nil {
		return nil, fmt.Errorf("it is not an OCI layout: %w", err)
	}
	return choose(index, true)
}

func openArchive(path string) (v1.Image, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w on this worker", ErrMissing)
	case err == nil && !info.Mode().IsRegular():
		return nil, errors.New("it is not a file; a folder is written oci:DIR")
	}
	found, err := tarball.Image(func() (io.ReadCloser, error) { return openPlain(path) }, nil)
	if err != nil {
		return nil, fmt.Errorf(`it is not one image as "docker save" writes it: %w`, err)
	}
	return found, nil
}

// openPlain undoes the gzip that saved images are often kept in.
func openPlain(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var magic [2]byte
	_, _ = file.ReadAt(magic[:], 0)
	if magic != [2]byte{0x1f, 0x8b} {
		return file, nil
	}
	plain, err := gzip.NewReader(bufio.NewReader(file))
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{plain, file}, nil
}

package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// modified is the time of every file in a release.
var modified = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

type entry struct {
	path string
	mode int64
}

// pack puts files in one folder of a .tar.gz, with nothing of their owners, times or umask.
func pack(folder string, entries []entry) ([]byte, error) {
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	for _, e := range entries {
		data, err := os.ReadFile(e.path)
		if err != nil {
			return nil, err
		}
		header := &tar.Header{
			Name:    folder + "/" + filepath.Base(e.path),
			Mode:    e.mode,
			Size:    int64(len(data)),
			ModTime: modified,
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(writer.Close(), compressor.Close())
	return archive.Bytes(), err
}

// Package forward carries one call to a function and its reply back, and never sends a call twice.
//
// It does not use http.Transport, which repeats some requests when a kept connection breaks.
package forward

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync/atomic"
)

// Spool holds request bodies: in memory up to a total, and past that in files. The zero Spool is ready to use.
type Spool struct{ inMemory atomic.Int64 }

const (
	maxInMemory     = 32 << 20
	maxBodyInMemory = 1 << 20
)

// Body is a whole request body.
type Body struct {
	spool *Spool
	data  []byte
	file  *os.File
	size  int64
}

// Take reads a body to its end. Size is negative if it is not known.
// Only then can a refusal leave the connection usable, and a caller's hanging up be noticed.
func (s *Spool) Take(r io.Reader, size int64) (Body, error) {
	if size >= 0 && size <= maxBodyInMemory {
		if s.inMemory.Add(size) <= maxInMemory {
			body := Body{spool: s, data: make([]byte, size), size: size}
			_, err := io.ReadFull(r, body.data)
			return body, err
		}
		s.inMemory.Add(-size)
	}
	file, err := os.CreateTemp("", "tappet-body-")
	if err == nil {
		err = os.Remove(file.Name())
	}
	body := Body{file: file}
	if err == nil {
		body.size, err = io.Copy(file, r)
	}
	if err != nil {
		_, drainErr := io.Copy(io.Discard, r)
		err = errors.Join(err, drainErr)
	}
	return body, err
}

// Size is the body's length.
func (b Body) Size() int64 { return b.size }

// Reader reads the body from its start.
func (b Body) Reader() io.Reader {
	if b.file != nil {
		return io.NewSectionReader(b.file, 0, b.size)
	}
	return bytes.NewReader(b.data)
}

// Close frees the body's room. It must be called even if Take failed.
func (b Body) Close() {
	if b.file != nil {
		_ = b.file.Close()
	} else if b.spool != nil {
		b.spool.inMemory.Add(-b.size)
	}
}

// Package forward carries one call to a function and its reply back, and never sends a call twice.
//
// It does not use http.Transport, which repeats some requests when a kept connection breaks.
package forward

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"sync/atomic"
)

// Spool holds request bodies: small ones in memory up to a total, and the rest in temporary files.
// It is safe for concurrent use. The zero Spool is ready to use.
type Spool struct{ inMemory, onDisk usage }

const (
	maxInMemory     = 32 << 20
	maxBodyInMemory = 1 << 20
)

// Limits bound what a Spool holds, in bytes.
type Limits struct {
	// Body is for one body, and Disk for all files together.
	Body, Disk int64
}

// Errors for a body that is over one of the Limits.
var (
	ErrTooLarge  = errors.New("the body is larger than this worker's max_body")
	ErrSpoolFull = errors.New("the bodies of other calls fill this worker's spool")
)

// usage counts bytes in use.
type usage struct{ atomic.Int64 }

// reserve adds size, unless that would pass the limit.
func (u *usage) reserve(size, limit int64) bool {
	for used := u.Load(); used+size <= limit; used = u.Load() {
		if u.CompareAndSwap(used, used+size) {
			return true
		}
	}
	return false
}

// Body is a request body: a whole one, or a stream that has yet to be read.
type Body struct {
	stream io.Reader
	data   []byte
	file   *os.File
	size   int64
	// reserved is what the body counts for in usage.
	usage    *usage
	reserved int64
}

// Take reads a body to its end. Size is negative if it is not known. The Body must be closed.
// After an error nothing is held, and some of r may be unread.
func (s *Spool) Take(r io.Reader, size int64, limits Limits) (body Body, err error) {
	switch {
	case size > limits.Body:
		err = ErrTooLarge
	case size >= 0 && size <= maxBodyInMemory && s.inMemory.reserve(size, maxInMemory):
		body = Body{data: make([]byte, size), size: size, usage: &s.inMemory, reserved: size}
		_, err = io.ReadFull(r, body.data)
	default:
		body, err = s.writeFile(r, size, limits)
	}
	if err != nil {
		body.Close()
		return Body{}, err
	}
	return body, nil
}

// writeFile reserves a known size first, so that bodies which arrive together cannot all fail halfway.
func (s *Spool) writeFile(r io.Reader, size int64, limits Limits) (Body, error) {
	w := &fileWriter{Body{usage: &s.onDisk}, limits}
	err := w.grow(size)
	if err == nil {
		w.file, err = os.CreateTemp("", "tappet-body-")
	}
	if err == nil {
		err = os.Remove(w.file.Name())
	}
	if err == nil {
		_, err = io.Copy(w, r)
	}
	return w.Body, err
}

// fileWriter appends to a body's file, within the limits.
type fileWriter struct {
	Body
	limits Limits
}

// grow reserves room for the body to reach size.
func (w *fileWriter) grow(size int64) error {
	switch {
	case size <= w.reserved:
		return nil
	case size > w.limits.Body:
		return ErrTooLarge
	case !w.usage.reserve(size-w.reserved, w.limits.Disk):
		return ErrSpoolFull
	}
	w.reserved = size
	return nil
}

func (w *fileWriter) Write(data []byte) (int, error) {
	if err := w.grow(w.size + int64(len(data))); err != nil {
		return 0, err
	}
	n, err := w.file.Write(data)
	w.size += int64(n)
	return n, err
}

// Stream returns a body that is read once, as it is sent on. Size is negative if it is not known.
// Unless limit is zero, reading past it ends the exchange with ErrOverLimit.
func Stream(r io.ReadCloser, size, limit int64) Body {
	if limit > 0 {
		r = http.MaxBytesReader(nil, r, limit)
	}
	return Body{stream: r, size: size}
}

// IsStream reports whether the body came from Stream.
func (b Body) IsStream() bool { return b.stream != nil }

// Size is the body's length, which for a stream may be negative.
func (b Body) Size() int64 { return b.size }

// Reader reads the body from its start.
func (b Body) Reader() io.Reader {
	if b.stream != nil {
		return b.stream
	}
	if b.file != nil {
		return io.NewSectionReader(b.file, 0, b.size)
	}
	return bytes.NewReader(b.data)
}

// Close frees the body's room.
func (b Body) Close() {
	if b.file != nil {
		_ = b.file.Close()
	}
	if b.usage != nil {
		b.usage.Add(-b.reserved)
	}
}

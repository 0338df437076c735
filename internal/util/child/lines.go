package child

import (
	"bytes"
	"io"
	"sync"
)

// maxLine is where a line without an end is broken, so that it cannot take memory without bound.
const maxLine = 16 << 10

// Lines returns a writer that passes each line, without its ending, to emit. Close passes on an unfinished one.
func Lines(emit func(line string)) io.WriteCloser { return &lineWriter{emit: emit} }

type lineWriter struct {
	emit func(string)

	mu      sync.Mutex
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for piece := range bytes.Lines(data) {
		w.partial = append(w.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(w.partial) >= maxLine {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.partial) > 0 {
		w.flush()
	}
	return nil
}

func (w *lineWriter) flush() {
	w.emit(string(bytes.TrimRight(w.partial, "\r\n")))
	w.partial = w.partial[:0]
}

package blobs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"tappet/internal/util/backoff"
)

// Request asks for some of a manifest's blobs, one after the other, without their first Offset bytes.
// One request takes them all, so that a slow link costs one round trip.
type Request struct {
	Manifest string   `json:"manifest"`
	Blobs    []string `json:"blobs"`
	Offset   int64    `json:"offset,omitempty"`
}

// Fetch writes what a request asks for. After any error but ErrMissing and ErrDenied, it is worth trying again.
type Fetch func(ctx context.Context, request Request, to io.Writer) error

// Download gets one manifest's blobs. When a transfer breaks, it goes on from the byte where that was.
type Download struct {
	Manifest string
	Fetch    Fetch
	// Report may be nil. It is told how many bytes have come, and why the last try failed if it did.
	Report func(received int64, trouble error)
}

// ReadManifest returns the manifest's text and its layers.
func (d Download) ReadManifest(ctx context.Context) (text []byte, layers []Layer, err error) {
	err = d.read(ctx, []string{d.Manifest}, func(stream io.Reader) error {
		var buffer bytes.Buffer
		_, err := buffer.ReadFrom(io.LimitReader(stream, maxManifest))
		text = buffer.Bytes()
		return err
	})
	if err == nil {
		layers, err = decodeVerified(d.Manifest, text)
	}
	return text, layers, err
}

// ReadLayers gives each layer to take, which must read all of it and check its digest.
func (d Download) ReadLayers(ctx context.Context, layers []Layer, take func(Layer, io.Reader) error) error {
	if len(layers) == 0 {
		return nil
	}
	var digests []string
	for _, layer := range layers {
		digests = append(digests, layer.Digest)
	}
	return d.read(ctx, digests, func(stream io.Reader) error {
		for _, layer := range layers {
			if err := take(layer, io.LimitReader(stream, layer.Size)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d Download) read(ctx context.Context, digests []string, use func(io.Reader) error) error {
	var fetching sync.WaitGroup
	defer fetching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stream, sink := io.Pipe()
	defer stream.Close()
	fetching.Go(func() { sink.CloseWithError(d.fetchAll(ctx, digests, sink)) })
	return use(stream)
}

func (d Download) fetchAll(ctx context.Context, digests []string, to io.Writer) error {
	report := d.Report
	if report == nil {
		report = func(int64, error) {}
	}
	retry := backoff.New(50*time.Millisecond, 2*time.Second)
	var received int64
	counted := writerFunc(func(data []byte) (int, error) {
		n, err := to.Write(data)
		received += int64(n)
		retry.Reset()
		report(received, nil)
		return n, err
	})
	for {
		err := d.Fetch(ctx, Request{Manifest: d.Manifest, Blobs: digests, Offset: received}, counted)
		if err == nil || errors.Is(err, ErrMissing) || errors.Is(err, ErrDenied) || ctx.Err() != nil {
			return err
		}
		report(received, err)
		if !retry.Wait(ctx) {
			return ctx.Err()
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// Copy gets what the store lacks of a manifest.
func (s *Store) Copy(ctx context.Context, d Download) error {
	text, layers, err := d.ReadManifest(ctx)
	if err != nil {
		return err
	}
	err = d.ReadLayers(ctx, s.Lacking(layers), func(layer Layer, content io.Reader) error {
		return s.Put(layer.Digest, content)
	})
	if err != nil {
		return err
	}
	return s.Put(d.Manifest, bytes.NewReader(text))
}

package pack

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/sync/errgroup"

	"tappet/internal/code/blobs"
)

// Blob is a layer or a manifest. A layer is not kept anywhere: Open makes it again from its files.
type Blob struct {
	blobs.Layer
	Open func() (io.ReadCloser, error)
}

// layerSize is the mean size of a layer before compression, and about what a small edit sends.
const layerSize = 256 << 10

// cut divides entries into layers. Where one ends depends on an entry's own name and size, and not on what came before.
// So an edit changes its own layer, and leaves the others as they were.
func cut(entries []Entry) (layers [][]Entry) {
	const header, largest = 512, 2 * layerSize
	var start int
	var size int64
	end := func(before int) {
		if before > start {
			layers = append(layers, entries[start:before])
		}
		start = before
		size = 0
	}
	for i, entry := range entries {
		weight := header + entry.size()
		if weight >= layerSize {
			end(i)
		}
		size += weight
		sum := sha256.Sum256([]byte(entry.Name))
		if int64(binary.BigEndian.Uint32(sum[:])%layerSize) < weight || size >= largest {
			end(i + 1)
		}
	}
	end(len(entries))
	return layers
}

// writeTar keeps only names, contents and the right to execute, so that equal folders give equal bytes.
func writeTar(to io.Writer, root string, entries []Entry) error {
	archive := tar.NewWriter(to)
	for _, entry := range entries {
		header := &tar.Header{Name: entry.Name, Typeflag: tar.TypeReg, Mode: 0o644, Size: entry.size()}
		switch {
		case entry.Info.IsDir():
			header.Typeflag = tar.TypeDir
			header.Mode = 0o755
		case entry.Target != "":
			header.Typeflag = tar.TypeSymlink
			header.Linkname = entry.Target
		case entry.Info.Mode()&0o100 != 0:
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if header.Size > 0 {
			if err := copyFile(archive, root, entry); err != nil {
				return err
			}
		}
	}
	return archive.Close()
}

func copyFile(to io.Writer, root string, entry Entry) error {
	file, err := os.Open(filepath.Join(root, entry.Name))
	if err != nil {
		return err
	}
	defer file.Close()
	copied, err := io.Copy(to, io.LimitReader(file, entry.size()))
	if err == nil && copied < entry.size() {
		return fmt.Errorf("%q changed while it was packed", entry.Name)
	}
	return err
}

func packLayer(root string, entries []Entry) (Blob, error) {
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		content, sink := io.Pipe()
		go func() { sink.CloseWithError(writeTar(sink, root, entries)) }()
		return content, nil
	})
	var digest v1.Hash
	var size int64
	if err == nil {
		digest, err = layer.Digest()
	}
	if err == nil {
		size, err = layer.Size()
	}
	if err != nil {
		return Blob{}, err
	}
	return Blob{blobs.Layer{Digest: digest.String(), Size: size}, layer.Compressed}, nil
}

// layerCache has the layers of a folder's last packing, by a hash of their entries' stamps.
type layerCache map[[sha256.Size]byte]Blob

func hashStamps(entries []Entry) (sum [sha256.Size]byte) {
	hash := sha256.New()
	for _, entry := range entries {
		_, _ = io.WriteString(hash, entry.Stamp()+"\n")
	}
	hash.Sum(sum[:0])
	return sum
}

// pack returns a listing's layers, and last its manifest. It reads only the files of layers that known lacks.
func (l Listing) pack(ctx context.Context, known layerCache) ([]Blob, layerCache, error) {
	parts := cut(l.Entries)
	packed := make([]Blob, len(parts))
	cache := layerCache{}
	var mu sync.Mutex
	packing, ctx := errgroup.WithContext(ctx)
	packing.SetLimit(runtime.NumCPU())
	for i, entries := range parts {
		packing.Go(func() (err error) {
			key := hashStamps(entries)
			blob, found := known[key]
			if err = ctx.Err(); err == nil && !found {
				blob, err = packLayer(l.Root, entries)
			}
			mu.Lock()
			defer mu.Unlock()
			packed[i] = blob
			cache[key] = blob
			return err
		})
	}
	if err := packing.Wait(); err != nil {
		return nil, known, err
	}
	var layers []blobs.Layer
	for _, blob := range packed {
		layers = append(layers, blob.Layer)
	}
	text := blobs.EncodeManifest(layers)
	manifest := Blob{
		Layer: blobs.Layer{Digest: blobs.Digest(text), Size: int64(len(text))},
		Open:  func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil },
	}
	return append(packed, manifest), cache, nil
}

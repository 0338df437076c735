package kvstore

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"tappet/internal/spec"
	"tappet/internal/store"
)

const (
	// chunkSize is half of Consul's default limit on a value.
	chunkSize    = 256 << 10
	idTimeLayout = "20060102T150405Z"
)

var errMissingChunk error = damagedError{errors.New("a chunk is missing")}

// upload says where a release's content is. Its keys are written once, before the head points at them.
type upload struct {
	// ID starts with the time, by which an abandoned upload is told from one in progress.
	ID     string `json:"id"`
	Chunks int    `json:"chunks"`
	SHA256 string `json:"sha256"`
}

func uploadPrefix(id string) string { return releasesPrefix + id + "/" }

func (u upload) chunkKey(i int) string { return uploadPrefix(u.ID) + strconv.Itoa(i) }

// markerKey is written before the chunks, and an upload is only ever deleted whole.
// So while the marker exists, no chunk has been lost.
func (u upload) markerKey() string { return uploadPrefix(u.ID) + "begun" }

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (k kv) upload(ctx context.Context, content spec.Content) (upload, error) {
	document, err := store.Encode(content)
	if err != nil {
		return upload{}, fmt.Errorf("encode the release: %w", err)
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err = zip.Write(document)
	if err := errors.Join(err, zip.Close()); err != nil {
		return upload{}, fmt.Errorf("compress the release: %w", err)
	}
	u := upload{ID: time.Now().UTC().Format(idTimeLayout) + "-" + rand.Text(), SHA256: checksum(packed.Bytes())}
	if err := k.put(ctx, u.markerKey(), nil); err != nil {
		return upload{}, err
	}
	for chunk := range slices.Chunk(packed.Bytes(), chunkSize) {
		if err := k.put(ctx, u.chunkKey(u.Chunks), chunk); err != nil {
			return upload{}, err
		}
		u.Chunks++
	}
	return u, nil
}

func (k kv) download(ctx context.Context, r record) (store.Release, error) {
	var packed []byte
	for i := range r.Chunks {
		pair, err := k.getImmutable(ctx, r.chunkKey(i))
		if err != nil {
			return store.Release{}, err
		}
		if pair == nil {
			return store.Release{}, fmt.Errorf("version %d in Consul: %w: %s", r.Version, errMissingChunk, r.chunkKey(i))
		}
		packed = append(packed, pair.Value...)
	}
	release := store.Release{Entry: r.Entry}
	if err := unpack(packed, r.SHA256, &release.Content); err != nil {
		return store.Release{}, fmt.Errorf("version %d in Consul: %w", r.Version, err)
	}
	return release, nil
}

func unpack(packed []byte, sum string, content *spec.Content) error {
	if checksum(packed) != sum {
		return damagedError{errors.New("its chunks do not match their checksum")}
	}
	unzip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return damagedError{err}
	}
	document, err := io.ReadAll(unzip)
	if err != nil {
		return damagedError{err}
	}
	return decode(document, content)
}

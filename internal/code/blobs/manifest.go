// Package blobs stores and moves functions' code.
//
// A folder is shipped as an OCI manifest and its layers. Each is a blob, which is named by its digest.
package blobs

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"tappet/internal/spec"
)

// The limits of one folder.
const (
	MaxSize  = 4 << 30
	MaxFiles = 500_000
	// MaxBlob allows for the headers of a largest file that does not compress.
	MaxBlob     = MaxSize + 16<<20
	maxManifest = 16 << 20
)

// configType states the manifest's format: the layers hold no deletions, and no two hold the same path.
const configType = "application/vnd.tappet.source.v1+json"

// Layer is a gzipped tar of some of a folder's files.
type Layer struct {
	Digest string
	Size   int64
}

// Errors that callers branch on.
var (
	ErrMissing = errors.New("no control plane has it")
	ErrDenied  = errors.New("the policy does not give it to this worker")
	ErrDamaged = errors.New("its content does not match its digest")
)

// Digest names a blob.
func Digest(blob []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(blob)) }

// EncodeManifest returns the manifest of these layers, whose digests must be valid.
func EncodeManifest(layers []Layer) []byte {
	describe := func(kind types.MediaType, digest string, size int64) v1.Descriptor {
		hash, _ := v1.NewHash(digest)
		return v1.Descriptor{MediaType: kind, Digest: hash, Size: size}
	}
	config := []byte("{}")
	manifest := v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1}
	manifest.Config = describe(configType, Digest(config), int64(len(config)))
	manifest.Config.Data = config
	for _, layer := range layers {
		manifest.Layers = append(manifest.Layers, describe(types.OCILayer, layer.Digest, layer.Size))
	}
	// This is plain data, which always encodes.
	text, _ := json.Marshal(manifest)
	return text
}

// DecodeManifest returns a manifest's layers.
func DecodeManifest(r io.Reader) (layers []Layer, err error) {
	manifest, err := v1.ParseManifest(io.LimitReader(r, maxManifest))
	if err != nil {
		return nil, fmt.Errorf("it is not a manifest: %w", err)
	}
	if manifest.Config.MediaType != configType {
		return nil, fmt.Errorf("its manifest is of the type %.80q, which this Tappet cannot read", manifest.Config.MediaType)
	}
	for _, described := range manifest.Layers {
		layer := Layer{described.Digest.String(), described.Size}
		if spec.CheckDigest(layer.Digest) != nil || layer.Size <= 0 || layer.Size > MaxBlob {
			return nil, errors.New("its manifest has a layer with a wrong digest or size")
		}
		layers = append(layers, layer)
	}
	return layers, nil
}

func decodeVerified(digest string, text []byte) ([]Layer, error) {
	if Digest(text) != digest {
		return nil, ErrDamaged
	}
	return DecodeManifest(bytes.NewReader(text))
}

// CopyVerified copies a blob, and returns ErrDamaged if it did not have the digest.
func CopyVerified(to io.Writer, from io.Reader, digest string) error {
	found, _, err := v1.SHA256(io.TeeReader(from, to))
	if err == nil && found.String() != digest {
		return ErrDamaged
	}
	return err
}

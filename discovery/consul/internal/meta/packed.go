package meta

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"tappet/internal/spec"
)

const (
	// Consul allows 64 keys, with values of 512 bytes. maxParts leaves room for the simple keys.
	maxValue = 512
	maxParts = 52
	// maxUnpacked bounds what a registration can make a control plane decompress.
	maxUnpacked = 1 << 20

	packedPrefix = "profile-"
)

// ErrTooLarge means that a profile does not fit in a service's Meta.
var ErrTooLarge = errors.New("the profile is too large for Consul's Meta")

func partKey(i int) string { return packedPrefix + strconv.Itoa(i) }

// pack adds the profile to meta as gzipped JSON in base64, cut into parts. It adds nothing for an empty profile.
func pack(profile spec.Profile, meta map[string]string) error {
	if reflect.ValueOf(profile).IsZero() {
		return nil
	}
	document, err := json.Marshal(profile)
	if err != nil {
		return err
	}
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, err = zip.Write(document)
	if err := errors.Join(err, zip.Close()); err != nil {
		return err
	}
	parts := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, zipped.Bytes()), maxValue))
	if len(parts) > maxParts || len(document) > maxUnpacked {
		return fmt.Errorf("%w: it takes %d bytes, or %d compressed", ErrTooLarge, len(document), zipped.Len())
	}
	for i, part := range parts {
		meta[partKey(i)] = string(part)
	}
	return nil
}

func unpack(meta map[string]string) (profile spec.Profile, err error) {
	var text strings.Builder
	for i := 0; meta[partKey(i)] != ""; i++ {
		text.WriteString(meta[partKey(i)])
	}
	if text.Len() == 0 {
		return profile, nil
	}
	unzip, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text.String())))
	if err != nil {
		return profile, err
	}
	document, err := io.ReadAll(io.LimitReader(unzip, maxUnpacked))
	if err != nil {
		return profile, err
	}
	err = json.Unmarshal(document, &profile)
	return profile, err
}

// Package layers unpacks images' layers, and keeps them in a cache that processes share.
package layers

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

const (
	whiteoutPrefix = ".wh."
	// opaqueMarker hides all that lower layers have in its folder.
	opaqueMarker = ".wh..wh..opq"
)

// Check reads a layer, and says why it would be refused.
func Check(layer io.Reader) error {
	return eachEntry(layer, func(*tar.Header, io.Reader) error { return nil })
}

// eachEntry visits the entries that stay within the root, and stops at one that does not.
// The names and hard links that visit sees are clean and relative.
func eachEntry(layer io.Reader, visit func(*tar.Header, io.Reader) error) error {
	entries := tar.NewReader(layer)
	for {
		entry, err := entries.Next()
		if err == io.EOF { //nolint:errorlint // A wrapped one is a broken download.
			return nil
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if entry.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := confine(entry); err != nil {
			return err
		}
		if err := visit(entry, entries); err != nil {
			return fmt.Errorf("unpack %.200q: %w", entry.Name, err)
		}
	}
}

func confine(entry *tar.Header) error {
	written := entry.Name
	entry.Name = relative(written)
	hidden, isWhiteout := strings.CutPrefix(path.Base(entry.Name), whiteoutPrefix)
	if climbs(entry.Name) || entry.Name == "." && entry.Typeflag != tar.TypeDir ||
		isWhiteout && (hidden == "" || hidden == "." || hidden == "..") {
		return fmt.Errorf("the path %.200q leads out of the image's root", written)
	}
	if entry.Typeflag == tar.TypeLink {
		// As in the kernel, the parent of the root is the root. A symlink is resolved so whenever it is followed.
		entry.Linkname = relative(path.Join("/", entry.Linkname))
	}
	return nil
}

// relative reads a leading slash as the image's root, as the builders that write one mean it.
func relative(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

func climbs(clean string) bool { return clean == ".." || strings.HasPrefix(clean, "../") }

package code

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"tappet/internal/code/blobs"
)

// unpacker fills one entry of the cache.
//
// Links are made last, so until then no path can lead out of the folder. Files are read-only, since a revision shares
// those that did not change with the one before.
type unpacker struct {
	entry  string
	spend  func(bytes int64) error
	report func(progress string, trouble error)

	index index
	items int
	// made has the folders that exist.
	made map[string]bool
}

func (u *unpacker) fill(ctx context.Context, download blobs.Download, donors []string) error {
	u.index = index{}
	u.made = map[string]bool{}
	if err := os.WriteFile(filepath.Join(u.entry, unsyncedFile), bootID(), 0o600); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(folderOf(u.entry), 0o755), os.Chmod(folderOf(u.entry), 0o755)); err != nil {
		return err
	}
	download.Report = func(_ int64, trouble error) { u.report("downloading its code", trouble) }
	_, all, err := download.ReadManifest(ctx)
	if err != nil {
		return err
	}
	lacking, err := u.reuse(all, donors)
	if err != nil {
		return err
	}
	var total int64
	for _, layer := range lacking {
		total += layer.Size
	}
	download.Report = func(received int64, trouble error) {
		u.report(fmt.Sprintf("downloading its code: %s of %s",
			humanize.IBytes(uint64(received)), humanize.IBytes(uint64(total))), trouble)
	}
	if err := download.ReadLayers(ctx, lacking, u.unpack); err != nil {
		return err
	}
	if err := u.makeLinks(); err != nil {
		return err
	}
	return u.index.write(u.entry)
}

// reuse takes from other entries the layers that they have intact, and returns the rest.
func (u *unpacker) reuse(layers []blobs.Layer, donors []string) (lacking []blobs.Layer, err error) {
	for _, donor := range donors {
		offered := readIndex(donor)
		for _, layer := range layers {
			if items := offered[layer.Digest]; items != nil && u.index[layer.Digest] == nil && u.link(donor, items) {
				u.index[layer.Digest] = items
			}
		}
	}
	for _, layer := range layers {
		if u.index[layer.Digest] == nil {
			lacking = append(lacking, layer)
		}
		for _, reused := range u.index[layer.Digest] {
			if err := u.count(reused); err != nil {
				return nil, err
			}
		}
	}
	return lacking, nil
}

// link makes hard links to a donor's files. If one has changed or gone, it takes them all back.
func (u *unpacker) link(donor string, items []item) (intact bool) {
	var linked []string
	for _, i := range items {
		path, err := u.place(i)
		if err == nil && !i.IsDir && i.Target == nil {
			var info fs.FileInfo
			if err = os.Link(filepath.Join(folderOf(donor), string(i.Name)), path); err == nil {
				linked = append(linked, path)
				info, err = os.Lstat(path)
			}
			if err == nil && !i.describes(info) {
				err = blobs.ErrDamaged
			}
		}
		if err != nil {
			for _, path := range linked {
				_ = os.Remove(path)
			}
			return false
		}
	}
	return true
}

// place makes the folders that an item needs, and returns its path.
func (u *unpacker) place(i item) (string, error) {
	name := filepath.Clean(string(i.Name))
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("the path %.200q leads out of the source", name)
	}
	dir := name
	if !i.IsDir {
		dir = filepath.Dir(name)
	}
	return filepath.Join(folderOf(u.entry), name), u.makeDir(dir)
}

func (u *unpacker) makeDir(name string) error {
	if name == "." || u.made[name] {
		return nil
	}
	if err := u.makeDir(filepath.Dir(name)); err != nil {
		return err
	}
	path := filepath.Join(folderOf(u.entry), name)
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	u.made[name] = true
	// A container's user must be able to read it, whatever our umask.
	return os.Chmod(path, 0o755)
}

func (u *unpacker) count(i item) error {
	const block = 4 << 10
	if u.items++; u.items > blobs.MaxFiles || i.Size > blobs.MaxSize {
		return errors.New("it is over the limits of a source")
	}
	return u.spend(max(i.Size, block))
}

// unpack checks the digest as it goes. Nothing can use the entry before that has passed.
func (u *unpacker) unpack(layer blobs.Layer, content io.Reader) error {
	checked, sink := io.Pipe()
	verified := make(chan error, 1)
	go func() {
		err := blobs.CopyVerified(sink, content, layer.Digest)
		sink.CloseWithError(err)
		verified <- err
	}()
	err := u.extract(layer.Digest, bufio.NewReaderSize(checked, 64<<10))
	if err == nil {
		_, err = io.Copy(io.Discard, checked)
	}
	if err != nil {
		// The copy ends with the download, which the caller now stops.
		_ = checked.Close()
		return fmt.Errorf("the layer %.19s: %w", layer.Digest, err)
	}
	return <-verified
}

func (u *unpacker) extract(digest string, compressed io.Reader) error {
	plain, err := gzip.NewReader(compressed)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if err == io.EOF { //nolint:errorlint // A wrapped one is a broken download.
			return nil
		} else if err != nil {
			return err
		}
		i, err := u.extractItem(header, archive)
		if err != nil {
			return err
		}
		u.index[digest] = append(u.index[digest], i)
	}
}

func (u *unpacker) extractItem(header *tar.Header, content io.Reader) (item, error) {
	i := item{Name: []byte(header.Name), IsDir: header.Typeflag == tar.TypeDir, Size: header.Size}
	path, err := u.place(i)
	if err == nil {
		err = u.count(i)
	}
	switch {
	case err != nil || i.IsDir:
		return i, err
	case header.Typeflag == tar.TypeSymlink && header.Linkname != "":
		i.Target = []byte(header.Linkname)
		return i, nil
	case header.Typeflag != tar.TypeReg:
		return i, fmt.Errorf("%.200q is not a file, a folder or a link", header.Name)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return i, err
	}
	_, copyErr := io.Copy(file, content)
	info, statErr := file.Stat()
	if err := errors.Join(copyErr, statErr, file.Chmod(0o444|fs.FileMode(header.Mode)&0o111), file.Close()); err != nil {
		return i, err
	}
	i.Modified = info.ModTime().UnixNano()
	return i, nil
}

// makeLinks cannot be led out of the folder either: the parent of every link is a real folder already.
func (u *unpacker) makeLinks() error {
	for _, items := range u.index {
		for _, i := range items {
			if i.Target == nil {
				continue
			}
			name, target := string(i.Name), string(i.Target)
			if filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
				return fmt.Errorf("the link %.200q leads out of the source", name)
			}
			if err := os.Symlink(target, filepath.Join(folderOf(u.entry), name)); err != nil {
				return err
			}
		}
	}
	return nil
}

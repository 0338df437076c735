package layers

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
)

// blockSize is the least that an entry counts for, so that many small files also reach the limit.
const blockSize = 4096

// applier changes a tree, which nobody else is changing, as one layer says.
type applier struct {
	root string
	// spend is told of each entry's size before it is written, and may refuse it.
	spend func(bytes int64) error
	// written holds this layer's paths and their parents, which its own whiteouts spare.
	written map[string]bool
}

func apply(root string, layer io.Reader, spend func(int64) error) error {
	a := applier{root, spend, map[string]bool{}}
	return eachEntry(layer, a.apply)
}

// locate follows the symlinks among a name's parents as the container would, and so never leaves the root.
func (a applier) locate(name string) (string, error) {
	parent, err := securejoin.SecureJoin(a.root, path.Dir(name))
	return path.Join(parent, path.Base(name)), err
}

func (a applier) apply(entry *tar.Header, content io.Reader) error {
	if err := a.spend(max(entry.Size, blockSize)); err != nil || entry.Name == "." {
		return err
	}
	at, err := a.locate(entry.Name)
	if err != nil {
		return err
	}
	parent, base := path.Dir(at), path.Base(at)
	if base == opaqueMarker {
		return a.hideChildren(parent)
	}
	if hidden, ok := strings.CutPrefix(base, whiteoutPrefix); ok {
		return a.hide(path.Join(parent, hidden))
	}
	if err := makeParents(parent); err != nil {
		return err
	}
	for p := at; p != a.root && !a.written[p]; p = path.Dir(p) {
		a.written[p] = true
	}
	if existing, err := os.Lstat(at); err == nil && (!existing.IsDir() || entry.Typeflag != tar.TypeDir) {
		if err := os.RemoveAll(at); err != nil {
			return err
		}
	}
	return a.create(at, entry, content)
}

// makeParents is os.MkdirAll without the umask.
func makeParents(dir string) error {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeParents(path.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

func (a applier) hide(at string) error {
	if a.written[at] {
		return a.hideChildren(at)
	}
	if err := os.RemoveAll(at); !errors.Is(err, syscall.ENOTDIR) {
		return err
	}
	return nil
}

func (a applier) hideChildren(dir string) error {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	children, err := os.ReadDir(dir)
	for _, child := range children {
		err = errors.Join(err, a.hide(path.Join(dir, child.Name())))
	}
	return err
}

func (a applier) create(at string, entry *tar.Header, content io.Reader) (err error) {
	switch entry.Typeflag {
	case tar.TypeDir:
		if err = os.Mkdir(at, 0o700); errors.Is(err, fs.ErrExist) {
			err = nil
		}
	case tar.TypeReg, tar.TypeGNUSparse:
		err = writeFile(at, content)
	case tar.TypeSymlink:
		err = os.Symlink(entry.Linkname, at)
	case tar.TypeFifo:
		err = unix.Mkfifo(at, 0o600)
	case tar.TypeLink:
		target, err := a.locate(entry.Linkname)
		if err != nil {
			return err
		}
		return os.Link(target, at)
	default:
		// A device is left out: the runtime makes those that a container may use.
		return nil
	}
	if err != nil {
		return err
	}
	return setAttributes(at, entry)
}

func writeFile(at string, content io.Reader) error {
	file, err := os.OpenFile(at, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// setAttributes changes the owner first, since that clears set-id bits and capabilities.
func setAttributes(at string, entry *tar.Header) error {
	if err := os.Lchown(at, entry.Uid, entry.Gid); err != nil || entry.Typeflag == tar.TypeSymlink {
		return err
	}
	if err := unix.Chmod(at, uint32(entry.Mode&0o7777)); err != nil {
		return err
	}
	for key, value := range entry.PAXRecords {
		// Other attributes could control overlayfs or a security module.
		name, ok := strings.CutPrefix(key, "SCHILY.xattr.")
		if ok && (name == "security.capability" || strings.HasPrefix(name, "user.")) {
			err := unix.Lsetxattr(at, name, []byte(value), 0)
			if err != nil && !errors.Is(err, unix.ENOTSUP) && !errors.Is(err, unix.EPERM) {
				return err
			}
		}
	}
	// Python compares a source's time with that in its compiled file.
	return os.Chtimes(at, time.Time{}, entry.ModTime)
}

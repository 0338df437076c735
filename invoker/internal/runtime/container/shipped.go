package container

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"tappet/internal/spec"
	"tappet/invoker/internal/code"
)

// withSource is an image with its function's source, whose path is empty if there is none.
type withSource struct {
	Image
	source code.Folder
}

func (w withSource) Release() {
	w.Image.Release()
	w.source.Release()
}

// locate returns the image's name for the engine. A shipped one is downloaded first, and stays until release.
func (r *Runtime) locate(ctx context.Context, f spec.Function) (reference string, release func(), err error) {
	if len(f.Ship) == 0 {
		return f.Image, func() {}, nil
	}
	folder, err := r.options.Code.Open(ctx, f.Ship[spec.AnyArch], true)
	if err != nil {
		return "", nil, err
	}
	if strings.HasPrefix(f.Image, spec.LayoutPrefix) {
		return spec.LayoutPrefix + folder.Path, folder.Release, nil
	}
	files, err := os.ReadDir(folder.Path)
	if err != nil || len(files) != 1 {
		folder.Release()
		return "", nil, fmt.Errorf("cannot use the image %s: it is not a file; a folder is written oci:DIR", f.Image)
	}
	return spec.ArchivePrefix + filepath.Join(folder.Path, files[0].Name()), folder.Release, nil
}

// Fetch gets all that a definition's containers are made from, however long that takes, and keeps it until release.
func (r *Runtime) Fetch(ctx context.Context, name string, function spec.Function) (release func(), err error) {
	r.mu.Lock()
	v := r.version(name, function)
	v.users++
	r.mu.Unlock()
	if _, err := r.awaitImage(ctx, v); err != nil {
		r.leave(v)
		return nil, err
	}
	return sync.OnceFunc(func() { r.leave(v) }), nil
}

// Progress says how far the pull for a definition has come, if one is under way.
func (r *Runtime) Progress(name string, function spec.Function) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if v := r.find(name, function); v != nil && v.pulling != nil {
		return v.describePull()
	}
	return ""
}

// Package imagebed builds images and serves them, for tests. It needs no engine and no privilege.
package imagebed

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Entry is one member of a layer.
type Entry struct {
	tar.Header
	Content string
}

// File is readable and executable by all.
func File(name, content string) Entry {
	return Entry{tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}, content}
}

// Dir is a folder.
func Dir(name string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o755}}
}

// Symlink is a symbolic link.
func Symlink(name, target string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777}}
}

// HardLink is another name for an earlier file.
func HardLink(name, target string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeLink, Name: name, Linkname: target, Mode: 0o755}}
}

// Tar returns the entries as an archive.
func Tar(t testing.TB, entries ...Entry) []byte {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, entry := range entries {
		must(t, writer.WriteHeader(&entry.Header))
		_, err := io.WriteString(writer, entry.Content)
		must(t, err)
	}
	must(t, writer.Close())
	return archive.Bytes()
}

// Layer returns the entries in gzip's format, but not made smaller: that takes minutes under the race detector.
func Layer(t testing.TB, entries ...Entry) v1.Layer {
	data := Tar(t, entries...)
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithCompressionLevel(gzip.NoCompression),
		tarball.WithCompressedCaching)
	must(t, err)
	return layer
}

// Image is for this machine.
func Image(t testing.TB, config v1.Config, layers ...v1.Layer) v1.Image {
	return ImageFor(t, runtime.GOARCH, config, layers...)
}

// ImageFor is for Linux on an architecture.
func ImageFor(t testing.TB, architecture string, config v1.Config, layers ...v1.Layer) v1.Image {
	image, err := mutate.ConfigFile(empty.Image,
		&v1.ConfigFile{OS: "linux", Architecture: architecture, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	must(t, err)
	image, err = mutate.AppendLayers(image, layers...)
	must(t, err)
	return image
}

// Layout writes an OCI layout, and returns the function's name for it.
func Layout(t testing.TB, images ...v1.Image) string {
	dir := t.TempDir()
	path, err := layout.Write(dir, empty.Index)
	must(t, err)
	for _, image := range images {
		must(t, path.AppendImage(image))
	}
	return "oci:" + dir
}

// Archive writes what "docker save" would, and returns the function's name for it.
func Archive(t testing.TB, image v1.Image) string {
	path := t.TempDir() + "/image.tar"
	must(t, tarball.WriteToFile(path, name.MustParseReference("example.com/saved:1"), image))
	return "archive:" + path
}

// Registry is a real registry on loopback.
type Registry struct {
	*httptest.Server
	Host string
	// Downloads counts the requests for blobs.
	Downloads atomic.Int64
	// Gate, if it is set, is called before each is served.
	Gate     atomic.Pointer[func(*http.Request)]
	password string
	t        testing.TB
}

// NewRegistry starts one. If there is a password, it is that of "user".
func NewRegistry(t testing.TB, password string) *Registry {
	r := &Registry{password: password, t: t}
	inner := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, given, _ := request.BasicAuth(); given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if request.Method == http.MethodGet && strings.Contains(request.URL.Path, "/blobs/") {
			r.Downloads.Add(1)
			if gate := r.Gate.Load(); gate != nil {
				(*gate)(request)
			}
		}
		inner.ServeHTTP(w, request)
	}))
	t.Cleanup(r.Close)
	r.Host = r.Listener.Addr().String()
	return r
}

// Push stores an image or an index, and returns its whole name.
func (r *Registry) Push(tag string, content remote.Taggable) string {
	reference, err := name.ParseReference(r.Host + "/" + tag)
	must(r.t, err)
	auth := authn.Anonymous
	if r.password != "" {
		auth = &authn.Basic{Username: "user", Password: r.password}
	}
	must(r.t, remote.Push(reference, content, remote.WithAuth(auth)))
	return reference.String()
}

// Login writes what "docker login" would, and returns the folder for DOCKER_CONFIG.
func (r *Registry) Login() string {
	dir, auth := r.t.TempDir(), base64.StdEncoding.EncodeToString([]byte("user:"+r.password))
	must(r.t, os.WriteFile(dir+"/config.json", fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, r.Host, auth), 0o600))
	return dir
}

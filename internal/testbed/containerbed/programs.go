package containerbed

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/internal/testbed"
	"tappet/internal/testbed/imagebed"
)

var builtLayers sync.Map

func once(t testing.TB, key string, entries func() []imagebed.Entry) v1.Layer {
	layer, built := builtLayers.Load(key)
	if !built {
		layer = imagebed.Layer(t, entries()...)
		builtLayers.Store(key, layer)
	}
	return layer.(v1.Layer)
}

// GoLayer has a main package, named from the module's root, as the static program /app.
func GoLayer(t testing.TB, pkg string) v1.Layer {
	return once(t, pkg, func() []imagebed.Entry {
		return []imagebed.Entry{fileFrom(t, "app", BuildStatic(t, pkg))}
	})
}

// BuildStatic builds a main package as a release would be, with no race detector.
func BuildStatic(t testing.TB, pkg string) string {
	Need(t)
	program := filepath.Join(t.TempDir(), filepath.Base(pkg))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./"+pkg)
	cmd.Dir = testbed.Root()
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", pkg, err, output)
	}
	return program
}

// ProbeLayer has the program in the probe folder.
func ProbeLayer(t testing.TB) v1.Layer { return GoLayer(t, "internal/testbed/containerbed/probe") }

// Probe is an image of that program alone.
func Probe(t testing.TB) v1.Image {
	return imagebed.Image(t, v1.Config{Entrypoint: []string{"/app"}}, ProbeLayer(t))
}

// NodeLayer has this machine's Node as /usr/local/bin/node.
func NodeLayer(t testing.TB) v1.Layer {
	Need(t, "node", "ldd")
	return once(t, "node", func() []imagebed.Entry {
		node := ask(t, "node", "-p", "process.execPath")[0]
		entries := append(libraries(t, node), fileFrom(t, "usr/local/bin/node", node))
		// Debian's build keeps some of its own modules here.
		if _, err := os.Stat("/usr/share/nodejs"); err == nil {
			entries = append(entries, Tree(t, "usr/share/nodejs", "/usr/share/nodejs")...)
		}
		return entries
	})
}

// PythonLayer has this machine's Python as /usr/local/bin/python3.
func PythonLayer(t testing.TB) v1.Layer {
	Need(t, "python3", "ldd")
	return once(t, "python", func() []imagebed.Entry {
		paths := ask(t, "python3", "-c",
			"import os, sys; print(os.path.realpath(sys.executable)); print(os.path.dirname(os.__file__))")
		extensions, _ := filepath.Glob(paths[1] + "/lib-dynload/*.so")
		return slices.Concat(libraries(t, append(extensions, paths[0])...),
			Tree(t, paths[1][1:], paths[1], "site-packages", "test", "__pycache__", "config-*", "idlelib", "ensurepip"),
			[]imagebed.Entry{fileFrom(t, paths[0][1:], paths[0]), imagebed.Symlink("usr/local/bin/python3", paths[0])})
	})
}

// LibrariesOf has the shared libraries that one of this machine's programs needs.
func LibrariesOf(t testing.TB, program string) v1.Layer {
	return imagebed.Layer(t, libraries(t, testbed.Need(t, program))...)
}

func ask(t testing.TB, program string, args ...string) []string {
	return strings.Split(strings.TrimSpace(testbed.Run(t, exec.Command(program, args...)).Must(t)), "\n")
}

func libraries(t testing.TB, programs ...string) (entries []imagebed.Entry) {
	var paths []string
	for _, match := range regexp.MustCompile(`(/\S+) \(0x`).FindAllStringSubmatch(strings.Join(ask(t,
		"ldd", programs...), "\n"), -1) {
		paths = append(paths, filepath.Clean(match[1]))
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		entries = append(entries, fileFrom(t, path[1:], path))
	}
	return entries
}

func fileFrom(t testing.TB, name, path string) imagebed.Entry {
	data, err := os.ReadFile(path)
	testbed.Must(t, err)
	return imagebed.File(name, string(data))
}

// Tree returns a folder's regular files under another name, without the subfolders that match a pattern.
func Tree(t testing.TB, name, dir string, without ...string) (entries []imagebed.Entry) {
	testbed.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		for _, pattern := range without {
			if skip, _ := filepath.Match(pattern, entry.Name()); skip && entry.IsDir() {
				return fs.SkipDir
			}
		}
		if entry.Type().IsRegular() {
			entries = append(entries, fileFrom(t, filepath.Join(name, path), filepath.Join(dir, path)))
		}
		return nil
	}))
	return entries
}

// ActionRuntime is a Node image that speaks OpenWhisk's protocol, in place of Apache's own, which only a registry has.
func ActionRuntime(t testing.TB, more ...v1.Layer) v1.Image {
	script := fileFrom(t, "runtime.js", filepath.Join(testbed.Root(), "internal/testbed/containerbed/actionruntime.js"))
	config := v1.Config{Cmd: []string{"node", "/runtime.js"}, Env: []string{"PATH=/usr/local/bin"}}
	return imagebed.Image(t, config, append([]v1.Layer{NodeLayer(t), imagebed.Layer(t, script)}, more...)...)
}

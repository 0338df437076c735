package image

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"tappet/internal/testbed/imagebed"
)

func TestOpen(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	layer := imagebed.Layer(t, imagebed.File("a", ""))
	native := imagebed.Image(t, v1.Config{User: "wanted"}, layer)
	another := imagebed.Image(t, v1.Config{}, layer)
	foreign := imagebed.ImageFor(t, "s390x", v1.Config{}, layer)
	entry := func(image v1.Image, os, architecture string) mutate.IndexAddendum {
		return mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: os, Architecture: architecture}},
		}
	}
	foreignOnly := mutate.AppendManifests(empty.Index,
		entry(foreign, "linux", "s390x"), entry(another, "unknown", "unknown"))
	registry, closed := imagebed.NewRegistry(t, ""), imagebed.NewRegistry(t, "")
	closed.Close()

	dir := t.TempDir()
	saved, err := os.ReadFile(strings.TrimPrefix(imagebed.Archive(t, native), "archive:"))
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write(saved)
	err = errors.Join(err, writer.Close(), os.WriteFile(dir+"/a b.tgz", zipped.Bytes(), 0o600),
		os.WriteFile(dir+"/text", []byte("text"), 0o600))
	if err != nil {
		t.Fatal(err)
	}

	for reference, want := range map[string]string{
		imagebed.Layout(t, native, native): "",
		imagebed.Archive(t, native):        "",
		"archive:a b.tgz":                  "",
		registry.Push("both", mutate.AppendManifests(foreignOnly, entry(native, "linux", Native.Architecture))): "",

		registry.Push("foreign", foreignOnly): "built for linux/s390x, and this",
		imagebed.Layout(t, foreign):           "built for linux/s390x",
		imagebed.Layout(t, native, another):   "holds 2 images",
		imagebed.Layout(t):                    "holds no image",
		"oci:.":                               "not an OCI layout",
		"archive:.":                           "oci:DIR",
		"archive:text":                        "docker save",
		"archive:absent":                      "does not exist",
		registry.Host + "/absent":             "does not exist",
		imagebed.NewRegistry(t, "password").Host + "/fn": "denies access",
		closed.Host + "/fn": "cannot be reached",
	} {
		found, err := Open(t.Context(), dir, reference)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", reference, err, want)
		} else if err == nil {
			if config, _ := found.ConfigFile(); config.Config.User != "wanted" {
				t.Errorf("%s: got another image", reference)
			}
		}
	}
}

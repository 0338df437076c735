package spec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"tappet/internal/source"
)

// Source is a folder that is shipped to workers: the digest of its manifest, by the architecture that it is for.
// A key is AnyArch, ARCH or OS/ARCH. The digests are empty until the folder has been packed.
type Source map[string]string

const (
	// AnyArch is the key of a folder that runs anywhere.
	AnyArch = "any"
	// SourceDir is where a container finds its function's source.
	SourceDir = "/app"
)

// Architectures returns the keys that tappet.yaml may give a source.
func Architectures() (keys []string) {
	for _, arch := range []string{"amd64", "arm64", "arm", "riscv64"} {
		keys = append(keys, arch, "linux/"+arch)
	}
	return append(keys, "darwin/amd64", "darwin/arm64")
}

// For returns the manifest for a machine such as linux/amd64.
func (s Source) For(machine string) (manifest string, err error) {
	_, arch, _ := strings.Cut(machine, "/")
	for _, key := range []string{machine, arch, AnyArch} {
		if manifest, found := s[key]; found {
			return manifest, nil
		}
	}
	return "", fmt.Errorf("its source is built for %s, and the worker is %s",
		strings.Join(slices.Sorted(maps.Keys(s)), " and "), machine)
}

// SourceOn returns the manifest of the function's source on a machine, or "" if it has no source.
func (f Function) SourceOn(machine string) (string, error) {
	if len(f.Source) == 0 {
		return "", nil
	}
	if _, arch, _ := strings.Cut(machine, "/"); f.Image != "" {
		machine = "linux/" + arch
	}
	return f.Source.For(machine)
}

// Manifests lists all the code that the function ships, with that of the revision that a rollout is replacing.
func (f Function) Manifests() (manifests []string) {
	for _, shipped := range []Source{f.Source, f.Ship} {
		for _, manifest := range shipped {
			manifests = append(manifests, manifest)
		}
	}
	if f.Rolling != nil {
		manifests = append(manifests, f.Rolling.Previous.Manifests()...)
	}
	return manifests
}

// Manifests returns those of all the functions, sorted, each once.
func Manifests(functions map[string]Function) (manifests []string) {
	for _, f := range functions {
		manifests = append(manifests, f.Manifests()...)
	}
	slices.Sort(manifests)
	return slices.Compact(manifests)
}

var digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// CheckDigest says why text cannot name a manifest or a layer. One that can is safe in a path.
func CheckDigest(text string) error {
	if !digestPattern.MatchString(text) {
		return fmt.Errorf("%.80q is not a SHA-256 digest", text)
	}
	return nil
}

func checkManifests(key string, s Source) error {
	return eachEntry(func(_, manifest string) error { return ifStated(manifest, CheckDigest) })(key, s)
}

// sourceKeys have no Read, since package project keeps the folders' paths.
var sourceKeys = source.Keys[Function]{
	functionKey[Source]{
		Name:  "source",
		Field: func(f *Function) *Source { return &f.Source },
		Takes: source.Type[Source]{
			Doc: "a path, or a mapping",
			Schema: source.AnyOf(source.TextSchema, source.TextSchema.ByName().
				With("minProperties", 1).With("propertyNames", source.Schema{"enum": Architectures()})),
			Check: checkManifests,
		},
		Rules: rules{onlyCommandOrImage},
		Doc:   "A folder that `apply` [ships to its workers](code.md), or one for each architecture.",
	},
	functionKey[Source]{
		Name:  "ship",
		Field: func(f *Function) *Source { return &f.Ship },
		Takes: source.Type[Source]{Doc: source.Boolean().Doc, Schema: source.Boolean().Schema, Check: checkManifests},
		Unset: "`false`",
		Rules: rules{{
			Refuses: func(f *Function) bool { return !IsLocalImage(f.Image) },
			Why:     "is only for an image that is written oci:DIR or archive:FILE",
			Doc:     "Only for an `oci:` or `archive:` image.",
		}},
		Doc: "Whether `apply` [ships the image](code.md#images) from the author's machine.",
	},
}

package project

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tappet/internal/source"
	"tappet/internal/spec"
)

// Sources says where a function's code is on this machine. None of it is stored: a release has only digests.
type Sources struct {
	// Folders has the folder of each key of the function's Source.
	Folders map[string]Path
	// Build runs in each folder before it is packed. Under "tappet up", RebuildOn has the files that make it run again.
	Build     []string
	BuildPos  source.Pos
	RebuildOn []string
	// Image is the layout or the archive to ship, if there is one.
	Image *Path
}

// Path is a file or folder that tappet.yaml names, with where it does.
type Path struct {
	Written, Absolute string
	Pos               source.Pos
}

func (d *decoder) path(written string, pos source.Pos) Path {
	// Join would cancel ".." against a symlink's name, and not climb from the folder that it leads to.
	dir, err := filepath.EvalSymlinks(absolute(d.dir))
	if err != nil {
		dir = absolute(d.dir)
	}
	return Path{Written: written, Absolute: pathFrom(dir, written), Pos: pos}
}

var buildOptions = options[function]{
	custom("build", shape{"a list", source.TextSchema.OrList()}, readBuild,
		"A program and its arguments, which [run in the source](code.md#builds) before it is packed. Needs a `source`."),
	plain(
		"rebuild_on",
		source.ListOf("a list of paths", source.AnyText("a path", checkSourcePattern)),
		func(f *function) *[]string { return &f.sources.RebuildOn },
		"Under `tappet up`, only a change to these files of the source runs `build` again. They may hold `*`.",
	).byDefault("any file"),
}

func readBuild(d *decoder, fn *function, field source.Field) {
	fn.sources.BuildPos = field.Value.Pos
	if field.Value.Kind == source.Scalar && strings.ContainsAny(field.Value.Text, " \t\n") {
		d.Refuse(field, "no shell splits the words: write them as in [npm, ci]", "a list of a program and its arguments")
		return
	}
	before := d.Report.Errors()
	for _, item := range field.Each() {
		word, _ := d.Text(item)
		fn.sources.Build = append(fn.sources.Build, word)
	}
	if spec.CheckCommand(fn.sources.Build) != nil && d.Report.Errors() == before {
		d.Refuse(field, "for example: build: [npm, ci]", "a program and its arguments")
	}
}

func readSource(d *decoder, fn *function, field source.Field) {
	fn.Source = spec.Source{}
	fn.sources.Folders = map[string]Path{}
	add := func(arch string, folder source.Field) {
		fn.Source[arch] = ""
		fn.sources.Folders[arch] = d.path(d.CheckedText(folder, spec.CheckPath), folder.Value.Pos)
	}
	if field.Value.Kind == source.Scalar {
		add(spec.AnyArch, field)
	} else if len(field.Value.Fields) == 0 {
		d.Refuse(field, "for example: source: {amd64: ./x86, arm64: ./arm}", "a folder, or one for each architecture")
	}
	for _, entry := range field.Value.Fields {
		if known := spec.Architectures(); !slices.Contains(known, entry.Key.Text) {
			d.Errorf(entry.Key.Pos, source.SuggestOrList(entry.Key.Text, known), "%s is not an architecture", entry.Key)
		}
		if _, twice := fn.Source[otherSpelling(entry.Key.Text)]; twice {
			d.Errorf(
				entry.Key.Pos,
				"keep one of them",
				"%s and %q mean the same workers",
				entry.Key,
				otherSpelling(entry.Key.Text),
			)
		}
		add(entry.Key.Text, entry)
	}
}

func otherSpelling(arch string) string {
	if bare, isLinux := strings.CutPrefix(arch, "linux/"); isLinux {
		return bare
	}
	return "linux/" + arch
}

func checkSourcePattern(pattern string) error {
	if _, err := filepath.Match(pattern, ""); err != nil || !filepath.IsLocal(pattern) {
		return fmt.Errorf("%.100q is not a file or a pattern within the source", pattern)
	}
	return nil
}

func readShip(d *decoder, fn *function, field source.Field) {
	if d.Boolean(field) {
		fn.Ship = spec.Source{spec.AnyArch: ""}
	}
}

// settleSources needs all of the function's keys.
func (d *decoder) settleSources(fn *function, fields []source.Field) {
	for _, field := range fields {
		switch key := field.Key.Text; {
		case key == "build" && len(fn.Source) == 0:
			d.Errorf(field.Key.Pos, "", `build needs a "source" to run in`)
		case key == "rebuild_on" && len(fn.sources.Build) == 0:
			d.Errorf(field.Key.Pos, "", `rebuild_on needs a "build"`)
		case key == "image" && len(fn.Ship) > 0:
			_, path, _ := strings.Cut(fn.Image, ":")
			fn.sources.Image = new(d.path(path, field.Value.Pos))
		}
	}
	if len(fn.Source)+len(fn.Ship) == 0 {
		return
	}
	if d.sources == nil {
		d.sources = map[string]Sources{}
	}
	d.sources[fn.name] = fn.sources
}

// Private returns the absolute paths that no source ships, even if its folder holds them:
// the project's own files, and the secrets that it names.
func (p *Project) Private() (paths []string) {
	var written []string
	for _, f := range p.Functions {
		for _, path := range f.Secrets {
			written = append(written, path)
		}
	}
	for _, w := range p.Workers {
		if w.Platform != nil && w.Platform.Credentials.File != "" {
			written = append(written, w.Platform.Credentials.File)
		}
	}
	for _, path := range written {
		paths = append(paths, linkTargets(pathFrom(p.Dir, path))...)
	}
	return append(paths, Inputs(p.Dir)...)
}

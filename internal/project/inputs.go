package project

import (
	"os"
	"path/filepath"
	"slices"

	"tappet/internal/source"
)

// Inputs returns the absolute paths whose change can change the project in dir:
// its tappet.yaml and the files that it takes in, its tests.yaml, the script's file or folder,
// the files in that folder, and where any of these lead by symlinks. Some may not exist yet.
// It does its best with a broken project, so that the edit that mends it is noticed.
func Inputs(dir string) []string {
	dir = absolute(dir)
	file, _ := source.ReadFile(filepath.Join(dir, FileName))
	d := decoder{dir: dir}
	script := d.config(file).scriptPath(dir)
	paths, _ := scriptPaths(script)
	paths = append(append(paths, file.Name, script, filepath.Join(dir, TestsFileName)), d.files...)
	for _, path := range paths {
		paths = append(paths, linkTargets(path)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// linkTargets follows symlinks one at a time, since any of them may be swapped, and the last may dangle.
func linkTargets(path string) (targets []string) {
	const maxLinks = 40
	for range maxLinks {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(dir, filepath.Base(path))
		}
		targets = append(targets, path)
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(path), next)
		}
		path = next
	}
	return targets
}

// ScriptPath returns the file or folder of the script of the project at path, or "" if it has none.
// Mistakes in tappet.yaml are reported only if they hide the answer.
func ScriptPath(path string) (string, source.Diagnostics) {
	dir, file, found := readConfig(path)
	if found != nil {
		return "", found
	}
	var d decoder
	c := d.config(file)
	if c.scriptUnknown {
		return "", d.Report.Diagnostics()
	}
	if script := c.scriptPath(dir); c.script != nil || exists(script) {
		return script, nil
	}
	return "", nil
}

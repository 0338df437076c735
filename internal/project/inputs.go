package project

import (
	"path/filepath"
	"slices"

	"tappet/internal/source"
)

// Inputs returns the absolute paths whose change can change the project in dir: its tappet.yaml, the script's file
// or folder, the files in that folder, and where any of these lead by symlinks. Some may not exist yet.
// It does its best with a broken project, so that the edit that mends it is noticed.
func Inputs(dir string) []string {
	dir = absolute(dir)
	file, _ := source.ReadFile(filepath.Join(dir, FileName))
	script := new(decoder).config(file).scriptPath(dir)
	paths, _ := scriptPaths(script)
	paths = append(paths, file.Name, script)
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			paths = append(paths, target)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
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
		return "", d.report.Diagnostics()
	}
	if script := c.scriptPath(dir); c.script != nil || exists(script) {
		return script, nil
	}
	return "", nil
}

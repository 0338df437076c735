package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"tappet/internal/source"
	"tappet/policy"
)

const defaultScript = "policy.yaml"

// Is reports whether path names a project: a tappet.yaml, a folder that holds one, or the tests.yaml beside one.
func Is(path string) bool {
	if filepath.Base(path) == TestsFileName && !isFolder(path) {
		path = filepath.Dir(path)
	}
	return filepath.Base(path) == FileName || isFolder(path) && exists(filepath.Join(path, FileName))
}

// Load reads the project at path, which is a folder or its tappet.yaml. If there are errors, the project is nil.
// Positions name files by way of path, so that they open from the caller's working directory.
func Load(path string) (*Project, source.Diagnostics) {
	dir, file, found := readConfig(path)
	if found != nil {
		return nil, found
	}
	d := decoder{dir: dir}
	c := d.config(file)
	if !c.scriptUnknown {
		found = d.loadScript(c, dir)
	}
	found = append(found, c.loadTests(dir, d.Report.Errors() == 0 && !found.HasErrors())...)
	if d.Report.Errors() == 0 && !found.HasErrors() {
		d.checkTriggers(c)
	}
	found = append(found, c.invisibleInSecrets(dir)...)
	found = append(found, d.Report.Diagnostics()...).Sorted()
	if found.HasErrors() {
		return nil, found
	}
	c.Dir = absolute(dir)
	for i, file := range c.ScriptFiles {
		if name, err := filepath.Rel(c.Dir, absolute(file.Name)); err == nil {
			c.ScriptFiles[i].Name = name
		}
	}
	return &c.Project, found
}

func readConfig(path string) (dir string, file source.File, found source.Diagnostics) {
	if _, err := os.Stat(path); err != nil {
		return "", file, source.Unreadable(path, err)
	}
	if !Is(path) {
		found.Errorf(source.Pos{File: path}, "a project is a folder with a "+FileName, "not a project")
		return "", file, found
	}
	dir = path
	if !isFolder(path) {
		dir = filepath.Dir(path)
	}
	file, found = source.ReadFile(filepath.Join(dir, FileName))
	return dir, file, found
}

// loadScript returns the script's own diagnostics. Those about tappet.yaml go to the decoder's report.
func (d *decoder) loadScript(c *config, dir string) (found source.Diagnostics) {
	topologyIsSound := d.Report.Errors() == 0
	switch path := c.scriptPath(dir); {
	case d.team != "":
		d.standAlone(c, dir)
	case exists(path):
		c.ScriptFiles, found = ReadScript(path)
	case c.script != nil:
		d.Errorf(c.script.Pos, "the path starts from the folder of "+FileName, "the script %q does not exist", path)
		return nil
	default:
		d.warnOfUnusedScript(dir)
	}
	script, problems := policy.Parse(c.ScriptFiles...)
	found = append(found, problems...)
	if found.HasErrors() {
		return found
	}
	c.Script = script
	d.checkPins(script)
	d.warnOfUnknownCosts(c)
	d.warnOfIdleStickies(c)
	if !topologyIsSound {
		return append(found, script.Check(nil)...)
	}
	topology := c.Topology()
	if d.Report.Errors() == 0 {
		found = append(found, script.CheckUse(c.usedTags())...)
	}
	return append(found, script.Check(&topology)...)
}

// warnOfUnusedScript speaks up because a project without a script lets any call run anywhere.
func (d *decoder) warnOfUnusedScript(dir string) {
	for _, name := range []string{"policy.yml", "policy"} {
		if path := filepath.Join(dir, name); exists(path) {
			d.Report.Warnf(source.Pos{File: path}, `to use it, add "policy: `+name+`" to `+FileName,
				"this is not read, so the project has no script")
		}
	}
}

func (c *config) scriptPath(dir string) string {
	switch {
	case c.script == nil || c.scriptUnknown:
		return filepath.Join(dir, defaultScript)
	case filepath.IsAbs(c.script.Text):
		return c.script.Text
	case !filepath.IsLocal(c.script.Text):
		// Join would cancel ".." against a symlink's name, and not climb from the folder that it leads to.
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			dir = target
		}
	}
	return filepath.Join(dir, c.script.Text)
}

// exists counts a dangling symlink, and a path that cannot be examined, so that reading it reports why.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

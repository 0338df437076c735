package project

import (
	"os"
	"path/filepath"
	"strings"

	"tappet/internal/source"
)

// ReadScript reads a script's file, or the YAML files of its folder in order of name. Each is named by its path.
func ReadScript(path string) ([]source.File, source.Diagnostics) {
	paths, err := scriptPaths(path)
	if err != nil {
		return nil, source.Unreadable(path, err)
	}
	var files []source.File
	var found source.Diagnostics
	if len(paths) == 0 {
		found.Errorf(source.Pos{File: path}, "", "the folder holds no script: no file ends in .yaml or .yml")
	}
	size := 0
	for _, name := range paths {
		file, unreadable := source.ReadFile(name)
		size += len(file.Text)
		if size > source.MaxSize {
			found.Errorf(source.Pos{File: path}, "", "the script is larger than 8 MiB")
			return nil, found
		}
		found = append(found, unreadable...)
		if unreadable == nil {
			files = append(files, file)
		}
	}
	return files, found
}

func scriptPaths(path string) ([]string, error) {
	if !isFolder(path) {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	var paths []string
	for _, entry := range entries {
		if isScriptName(entry.Name()) {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	return paths, err
}

// isScriptName passes over hidden files, what editors leave while a file is open, and the project's own files.
func isScriptName(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return (extension == ".yaml" || extension == ".yml") && !strings.ContainsAny(name[:1], ".#~") && name != FileName &&
		name != TestsFileName
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

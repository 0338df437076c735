package project

import (
	"os"
	"path/filepath"

	"tappet/internal/source"
	"tappet/internal/spec"
)

// invisibleInSecrets looks into the secrets that workers will read, as far as this machine has them.
func (p *Project) invisibleInSecrets(dir string) (found source.Diagnostics) {
	for _, w := range p.Workers {
		found = append(found, invisibleInCredentials(w.Platform, dir)...)
	}
	paths := map[string]bool{}
	for _, f := range p.Functions {
		for _, path := range f.Secrets {
			paths[pathFrom(dir, path)] = true
		}
	}
	for path := range paths {
		found = append(found, source.FirstInvisibleAt(path)...)
	}
	return found
}

func invisibleInCredentials(platform *spec.Platform, dir string) source.Diagnostics {
	switch {
	case platform == nil:
		return nil
	case platform.Credentials.File != "":
		return source.FirstInvisibleAt(pathFrom(dir, platform.Credentials.File))
	}
	return invisibleInVariable(platform.Credentials.Env)
}

func invisibleInVariable(name string) source.Diagnostics {
	return source.FirstInvisible(source.File{Name: "$" + name, Text: os.Getenv(name)})
}

// pathFrom resolves a path that may be relative to dir.
func pathFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

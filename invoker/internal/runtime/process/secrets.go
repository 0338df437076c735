package process

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"tappet/invoker/internal/secret"
)

const folderPrefix = "tappet-secrets-"

// secretFolders gives each instance a copy of its secrets, so that it knows only values which its output is searched
// for.
type secretFolders struct {
	// links is in the state folder, and has a link to each copy. It is empty if there is no such folder.
	links string
}

// newSecretFolders removes the copies that an invoker which was killed has left.
func newSecretFolders(stateDir string) secretFolders {
	if stateDir == "" {
		return secretFolders{}
	}
	links := filepath.Join(stateDir, "secret-links")
	left, _ := os.ReadDir(links)
	for _, link := range left {
		if path, _ := os.Readlink(filepath.Join(links, link.Name())); strings.HasPrefix(filepath.Base(path), folderPrefix) {
			_ = os.RemoveAll(path)
		}
	}
	_ = os.RemoveAll(links)
	return secretFolders{links}
}

type secretFolder struct{ path, link string }

// write may return a folder with an error. It must be removed all the same.
func (s secretFolders) write(secrets secret.Set) (folder secretFolder, err error) {
	// On Linux that is memory, so the values reach no disk.
	parent := os.TempDir()
	if runtime.GOOS == "linux" {
		parent = "/dev/shm"
	}
	if folder.path, err = os.MkdirTemp(parent, folderPrefix); err != nil {
		return folder, err
	}
	if s.links != "" {
		folder.link = filepath.Join(s.links, filepath.Base(folder.path))
		err = errors.Join(os.MkdirAll(s.links, 0o700), os.Symlink(folder.path, folder.link))
	}
	for name, value := range secrets {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder.path, name), []byte(value), 0o400))
	}
	return folder, err
}

func (f secretFolder) remove() {
	_ = os.RemoveAll(f.path)
	_ = os.RemoveAll(f.link)
}

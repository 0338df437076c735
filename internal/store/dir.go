package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"tappet/internal/util/atomicfile"
	"tappet/internal/util/filelock"
)

// OpenDir returns a store in a folder, which it makes if need be, for a control plane without Consul.
// No other can open the folder until the process ends or the store, which is an io.Closer, is closed.
func OpenDir(dir string) (Store, error) {
	disk, err := lockFolder(dir)
	if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", dir, err)
	}
	s := dirStore{newMemory()}
	s.disk = disk
	if err = disk.load(s.memory); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("open the store: %w", err)
	}
	return s, nil
}

type dirStore struct{ *memory }

func (s dirStore) Close() error { return s.disk.lock.Close() }

// folder holds a file for each release, of which the highest is in force, so one rename commits.
type folder struct {
	dir  string
	lock *os.File
}

func lockFolder(dir string) (*folder, error) {
	// Functions' environments may hold secrets.
	if err := os.MkdirAll(filepath.Join(dir, "releases"), 0o700); err != nil {
		return nil, err
	}
	// Every release locks this file, so that two of different releases exclude each other too.
	lockFile := filepath.Join(dir, "store.lock")
	if err := os.WriteFile(lockFile, nil, 0o600); err != nil {
		return nil, err
	}
	lock, err := filelock.Exclusive(lockFile)
	if errors.Is(err, filelock.ErrBusy) {
		return nil, errors.New("another control plane is using it")
	}
	return &folder{dir, lock}, err
}

func (f *folder) marksPath() string { return filepath.Join(f.dir, "marks.json") }

func (f *folder) identityPath() string { return filepath.Join(f.dir, "identity.json") }

func (f *folder) releasePath(version int64) string {
	return filepath.Join(f.dir, "releases", fmt.Sprintf("%d.json", version))
}

// versions lists the releases on disk, oldest first.
func (f *folder) versions() ([]int64, error) {
	files, err := os.ReadDir(filepath.Join(f.dir, "releases"))
	var versions []int64
	for _, file := range files {
		number, isJSON := strings.CutSuffix(file.Name(), ".json")
		if version, err := strconv.ParseInt(number, 10, 64); isJSON && err == nil {
			versions = append(versions, version)
		}
	}
	slices.Sort(versions)
	return versions, err
}

func (f *folder) load(into *memory) error {
	versions, err := f.versions()
	if err != nil {
		return err
	}
	for _, version := range versions[max(0, len(versions)-Kept):] {
		release, err := f.readRelease(version)
		switch {
		case err == nil:
			into.newest, into.history = &release, append(into.history, pastRelease{Entry: release.Entry})
		case errors.Is(err, ErrNewerFormat):
			return err
		case version == versions[len(versions)-1]:
			// Serving the one before would undo a change that nobody asked to undo.
			return fmt.Errorf("%w (it is the one in force: restore the file, or move it away and apply again)", err)
		default:
			into.history = append(into.history, f.damagedRelease(version, err))
		}
	}
	if err := f.loadIdentity(into); err != nil {
		return err
	}
	if err := readDocument(f.marksPath(), &into.marks); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// loadIdentity does without a damaged one. Members are then compared by their versions alone.
func (f *folder) loadIdentity(into *memory) error {
	var identity Identity
	switch err := readDocument(f.identityPath(), &identity); {
	case err == nil:
		into.identity = identity
	case errors.Is(err, ErrNewerFormat):
		return err
	case !errors.Is(err, fs.ErrNotExist):
		into.identityDamage = fmt.Errorf("the store's identity is damaged, and the next apply replaces it: %w", err)
	}
	return nil
}

func (f *folder) readRelease(version int64) (release Release, err error) {
	err = readDocument(f.releasePath(version), &release)
	if err == nil && release.Version != version {
		err = fmt.Errorf("%s holds version %d", f.releasePath(version), release.Version)
	}
	if err != nil && !errors.Is(err, ErrNewerFormat) {
		return Release{}, fmt.Errorf("version %d is damaged: %w", version, err)
	}
	return release, err
}

// damagedRelease keeps a release's place in the history. Its file stays as it is.
func (f *folder) damagedRelease(version int64, damage error) pastRelease {
	past := pastRelease{Entry: Entry{Version: version, Note: damage.Error()}, damage: damage}
	if info, err := os.Stat(f.releasePath(version)); err == nil {
		past.Time = info.ModTime().UTC()
	}
	return past
}

// readDocument names the file in every error.
func readDocument(path string, value any) error {
	err := ReadFile(path, value)
	if err != nil && !errors.As(err, new(*fs.PathError)) {
		return fmt.Errorf("%s: %w", path, err)
	}
	return err
}

func (f *folder) saveRelease(version int64, data []byte) error {
	if err := atomicfile.Write(f.releasePath(version), data, 0o600); err != nil {
		return err
	}
	// The release is in force by now, and what cannot be removed is tried again next time.
	versions, _ := f.versions()
	for _, old := range versions[:max(0, len(versions)-Kept)] {
		_ = os.Remove(f.releasePath(old))
	}
	return nil
}

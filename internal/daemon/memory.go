package daemon

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/util/sorting"
)

// The catalog has a file of its own, since it is large and most releases leave it as it is.
const (
	releaseFile = "release.json"
	catalogFile = "catalog.json"
)

// savedRelease is what every member remembers.
type savedRelease struct {
	store.Origin
	Drained bool `json:"drained,omitempty"`
}

// savedCatalog is a worker's. It names the worker, since another label, zone or set may not be permitted the same.
type savedCatalog struct {
	Label   string        `json:"label"`
	Zone    string        `json:"zone,omitempty"`
	Sets    []string      `json:"sets,omitempty"`
	Catalog *spec.Catalog `json:"catalog"`
}

// memory keeps a member's desired state across its restarts. It is not safe for concurrent use.
type memory struct {
	dir     string
	role    spec.Role
	profile spec.Profile
	log     *slog.Logger

	// release is what is on disk. catalog is the last that came, and unsaved says that it is not on disk.
	release         savedRelease
	catalog         *spec.Catalog
	unsaved, failed bool
}

func openMemory(self *Self) *memory {
	m := &memory{dir: self.StateDir, role: self.Role, profile: self.Profile, log: self.Log}
	var release savedRelease
	if m.read(releaseFile, &release) {
		m.release = release
	}
	return m
}

// read reports whether the file is there and whole. A control plane can always give its content again.
func (m *memory) read(name string, value any) bool {
	path := filepath.Join(m.dir, name)
	err := store.ReadFile(path, value)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		m.log.Warn("starting without a file that cannot be read", "file", path, "error", err)
	}
	return err == nil
}

// recall returns a worker's last desired state, or nil.
func (m *memory) recall() *link.DesiredState {
	var saved savedCatalog
	if !m.read(catalogFile, &saved) || saved.Catalog == nil {
		return nil
	}
	if saved.Label != m.profile.Label || saved.Zone != m.profile.Zone || !sorting.SameItems(saved.Sets, m.profile.Sets) {
		m.log.Warn("not resuming from disk: the label, zone or sets have changed")
		return nil
	}
	return &link.DesiredState{Version: m.release.Version, Catalog: saved.Catalog, Drained: m.release.Drained}
}

// keep writes what has changed. It logs a failure once, and tries again at the next call.
func (m *memory) keep(desired *link.DesiredState) {
	// A catalog that comes with a profile is not valid without it. Only "tappet up" sends one, and is never away.
	if m.role == spec.RoleWorker && desired.Catalog != nil && desired.Profile == nil {
		m.catalog, m.unsaved = desired.Catalog, true
	}
	release := savedRelease{store.Origin{Store: desired.Store, Version: desired.Version}, desired.Drained}
	err := errors.Join(m.keepCatalog(), m.keepRelease(release))
	if err != nil {
		// To resume with what has been replaced would be worse than not to resume.
		_ = os.Remove(filepath.Join(m.dir, catalogFile))
		if !m.failed {
			m.log.Error("cannot keep the release on disk, so a restart will need a control plane", "error", err)
		}
	}
	m.failed = err != nil
	m.unsaved = m.failed && m.catalog != nil
}

func (m *memory) keepCatalog() error {
	if !m.unsaved {
		return nil
	}
	return m.write(catalogFile, savedCatalog{m.profile.Label, m.profile.Zone, m.profile.Sets, m.catalog})
}

func (m *memory) keepRelease(release savedRelease) error {
	if release == m.release {
		return nil
	}
	err := m.write(releaseFile, release)
	if err == nil {
		m.release = release
	}
	return err
}

func (m *memory) write(name string, value any) error {
	return store.WriteFile(filepath.Join(m.dir, name), value)
}

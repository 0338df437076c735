package revision

import (
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"

	"tappet/internal/spec"
	"tappet/internal/store"
)

// memory keeps the revisions that serve across restarts. So a worker that was away while a function changed checks the
// new revision too, and one that has found it broken does not forget the old.
type memory struct {
	// path is empty if nothing is kept.
	path string
	log  *slog.Logger
	// saved is what the file holds. Until the first catalog has come, that is from the last run.
	saved      map[string]spec.Function
	hasCatalog bool
}

func openMemory(dir string, log *slog.Logger) memory {
	if dir == "" {
		return memory{}
	}
	m := memory{path: filepath.Join(dir, "serving.json"), log: log}
	if err := store.ReadFile(m.path, &m.saved); err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Warn("starting without a file that cannot be read", "file", m.path, "error", err)
		m.saved = nil
	}
	return m
}

// recall returns the revision that served before the restart, or nil.
func (m *memory) recall(name string) *spec.Function {
	if definition, found := m.saved[name]; found && !m.hasCatalog {
		return &definition
	}
	return nil
}

func (m *memory) keep(serving map[string]spec.Function) {
	m.hasCatalog = m.hasCatalog || len(serving) > 0
	if m.path == "" || !m.hasCatalog {
		return
	}
	started := maps.Clone(serving)
	maps.DeleteFunc(started, func(_ string, f spec.Function) bool { return !f.Starts() })
	if maps.EqualFunc(started, m.saved, spec.Function.SameInstances) {
		return
	}
	m.saved = started
	if err := store.WriteFile(m.path, started); err != nil {
		// To go back to a revision that has been replaced would be worse than not to check.
		_ = os.Remove(m.path)
		m.log.Error("cannot keep the serving revisions on disk", "error", err)
	}
}

package store

import (
	"bytes"
	"compress/flate"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

// NewMemory returns a store that lasts as long as the process.
func NewMemory() Store { return newMemory() }

func newMemory() *memory { return &memory{changed: make(chan struct{})} }

// pastRelease is not kept decoded, since fifty large ones would take most of a control plane's memory.
type pastRelease struct {
	Entry
	// packed is its compressed document, unless that is on disk.
	packed []byte
	// damage is why its file could not be read when the store was opened.
	damage error
}

type memory struct {
	// disk, unless it is nil, takes each change before anybody sees it.
	disk *folder

	mu       sync.Mutex
	newest   *Release
	history  []pastRelease // oldest first
	marks    Marks
	identity Identity
	encoder  ReleaseEncoder
	// identityDamage is why the identity's file could not be read, until a new one is written.
	identityDamage error
	changed        chan struct{} // closed and replaced at each change
}

func (m *memory) Watch(ctx context.Context, publish func(State)) {
	for ctx.Err() == nil {
		m.mu.Lock()
		state, changed := m.state(), m.changed
		m.mu.Unlock()
		publish(state)
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (m *memory) state() State {
	state := State{Release: m.newest, Marks: m.marks.Clone(), Identity: m.identity}
	for _, past := range m.history {
		if past.damage != nil {
			state.Damaged = append(state.Damaged, past.damage.Error())
		}
	}
	if m.identityDamage != nil {
		state.Damaged = append(state.Damaged, m.identityDamage.Error())
	}
	return state
}

func (m *memory) announce() {
	close(m.changed)
	m.changed = make(chan struct{})
}

func (m *memory) Commit(ctx context.Context, release Release, ifVersion int64) (Entry, error) {
	return m.commit(ctx, release, ifVersion, func(current int64) (int64, error) { return current + 1, nil })
}

func (m *memory) Supersede(ctx context.Context, release Release, ifVersion int64, held []Origin) (Entry, error) {
	return m.commit(ctx, release, ifVersion, func(current int64) (int64, error) {
		version, identity := m.identity.Superseding(current, held)
		if m.disk != nil && !identity.Equal(m.identity) {
			if err := WriteFile(m.disk.identityPath(), identity); err != nil {
				return 0, err
			}
		}
		m.identity = identity
		m.identityDamage = nil
		return version, nil
	})
}

// commit calls nextVersion with the lock held.
func (m *memory) commit(
	ctx context.Context, release Release, ifVersion int64, nextVersion func(current int64) (int64, error),
) (Entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return Entry{}, err
	}
	current := m.state().Version()
	if err := CheckVersion(current, ifVersion); err != nil {
		return Entry{}, err
	}
	version, err := nextVersion(current)
	if err != nil {
		return Entry{}, err
	}
	release.Version, release.Time = version, time.Now().UTC()
	past, err := m.keep(&release)
	if err != nil {
		return Entry{}, err
	}
	m.newest, m.history = &release, append(m.history, past)
	m.history = slices.Delete(m.history, 0, max(0, len(m.history)-Kept))
	m.announce()
	return release.Entry, nil
}

// keep puts a release on disk or, if there is none, in its entry in the history.
func (m *memory) keep(release *Release) (pastRelease, error) {
	past := pastRelease{Entry: release.Entry}
	data, err := m.encoder.Encode(release, func(r *Release) any { return r })
	if err != nil {
		return past, fmt.Errorf("encode the release: %w", err)
	}
	if m.disk != nil {
		return past, m.disk.saveRelease(release.Version, data)
	}
	past.packed = pack(data)
	return past, nil
}

// pack writes to memory, which cannot fail.
func pack(data []byte) []byte {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func (m *memory) History(context.Context) ([]Entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var entries []Entry
	for _, release := range slices.Backward(m.history) {
		entries = append(entries, release.Entry)
	}
	return entries, nil
}

func (m *memory) Get(_ context.Context, version int64) (Release, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var release Release
	switch i := slices.IndexFunc(m.history, func(past pastRelease) bool { return past.Version == version }); {
	case i < 0:
		return release, fmt.Errorf("version %d: %w", version, ErrNoVersion)
	case version == m.newest.Version:
		return *m.newest, nil
	case m.disk != nil:
		return m.disk.readRelease(version)
	default:
		data, err := io.ReadAll(flate.NewReader(bytes.NewReader(m.history[i].packed)))
		if err == nil {
			err = Decode(data, &release)
		}
		return release, err
	}
}

func (m *memory) Mark(ctx context.Context, change func(*Marks)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	marks, differs := m.marks.Changed(change)
	if !differs {
		return nil
	}
	if m.disk != nil {
		if err := WriteFile(m.disk.marksPath(), marks); err != nil {
			return err
		}
	}
	m.marks = marks
	m.announce()
	return nil
}

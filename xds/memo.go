package xds

import (
	"sync"
	"sync/atomic"
)

// memo computes each key's value once. Its lock covers only the map, so a slow key holds up no other.
// The zero memo is ready to use.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*memoEntry[V]
}

// memoEntry keeps the value and not the function that made it, which may refer to an earlier generation.
type memoEntry[V any] struct {
	once  sync.Once
	value atomic.Pointer[V]
}

// get returns the key's value. The first caller computes it, and others of the same key wait for that.
func (m *memo[K, V]) get(key K, compute func() V) V {
	entry := m.entry(key)
	entry.once.Do(func() {
		value := compute()
		entry.value.Store(&value)
	})
	return *entry.value.Load()
}

// peek returns the key's value if it is ready, and otherwise the zero value. It never waits.
func (m *memo[K, V]) peek(key K) (value V) {
	if ready := m.entry(key).value.Load(); ready != nil {
		value = *ready
	}
	return value
}

// ready returns the values that have been computed so far.
func (m *memo[K, V]) ready() map[K]V {
	m.mu.Lock()
	defer m.mu.Unlock()
	values := make(map[K]V, len(m.entries))
	for key, entry := range m.entries {
		if value := entry.value.Load(); value != nil {
			values[key] = *value
		}
	}
	return values
}

func (m *memo[K, V]) entry(key K) *memoEntry[V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]*memoEntry[V]{}
	}
	if m.entries[key] == nil {
		m.entries[key] = new(memoEntry[V])
	}
	return m.entries[key]
}

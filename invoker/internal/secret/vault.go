package secret

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tappet/internal/spec"
)

const (
	// keptUnused lets a function that has left the catalog, or is only being checked, still start.
	keptUnused = 10 * time.Minute
	// mostHidden bounds the values, past and present, that are hidden in one function's output.
	mostHidden = 1000
)

// Vault has the secrets of a worker's functions, and notices when one changes. It is safe for concurrent use.
type Vault struct {
	dir string

	mu        sync.Mutex
	stored    map[string]*stored
	functions map[string]*function
}

type stored struct {
	spec.Secret
	lastUsed time.Time
}

// function is what has been given to the instances under one name.
type function struct {
	// given is by revision.
	given map[string]*given
	// stale says that an instance may be running with an old value.
	stale bool
	// values has every one so far, oldest first, and hide is made from them.
	values []Value
	hide   atomic.Pointer[func(string) string]
}

type given struct {
	definition spec.Function
	set        Set
	// seen is what the last look found, if that differed from set.
	seen     Set
	lastUsed time.Time
}

// NewVault returns a vault whose relative paths start from dir.
func NewVault(dir string) *Vault {
	return &Vault{dir: dir, stored: map[string]*stored{}, functions: map[string]*function{}}
}

// Put takes stored secrets, but for those of which it has a later version.
func (v *Vault) Put(secrets []spec.Secret) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, s := range secrets {
		if held := v.stored[s.ID]; held != nil && held.Version > s.Version {
			s = held.Secret
		}
		v.stored[s.ID] = &stored{s, time.Now()}
	}
}

func (v *Vault) read(definition spec.Function) (Set, error) {
	set, err := Read(v.dir, definition.Secrets)
	if err != nil {
		return nil, err
	}
	return v.addStored(set, definition)
}

func (v *Vault) addStored(set Set, definition spec.Function) (Set, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(definition.StoredSecrets)) {
		s := v.stored[spec.SecretID(definition.Owner(), definition.StoredSecrets[name])]
		if s == nil {
			return nil, fmt.Errorf("no control plane has given this worker the stored secret %q", definition.StoredSecrets[name])
		}
		s.lastUsed = time.Now()
		set[name] = Value(s.Value)
	}
	return set, nil
}

// Open returns the secrets for a new instance.
func (v *Vault) Open(name string, definition spec.Function) (Set, error) {
	if !definition.HasSecrets() {
		return Set{}, nil
	}
	set, err := v.read(definition)
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	f := v.function(name)
	f.remember(set)
	revision := definition.Revision()
	if earlier := f.given[revision]; earlier != nil && !maps.Equal(earlier.set, set) {
		f.stale = true
	}
	f.given[revision] = &given{definition: definition, set: set, lastUsed: time.Now()}
	return set, nil
}

func (v *Vault) function(name string) *function {
	if v.functions[name] == nil {
		v.functions[name] = &function{given: map[string]*given{}}
	}
	return v.functions[name]
}

func (f *function) remember(set Set) {
	isNew := false
	for _, value := range set {
		known := slices.Index(f.values, value)
		if known >= 0 {
			// One that is still in use must not become the oldest.
			f.values = slices.Delete(f.values, known, known+1)
		}
		f.values = append(f.values, value)
		isNew = isNew || known < 0
	}
	if isNew {
		f.values = f.values[max(0, len(f.values)-mostHidden):]
		f.hide.Store(new(hider(slices.Values(f.values))))
	}
}

// Hider returns what hides, in a line of the function's output, every value that its secrets have had or will have.
func (v *Vault) Hider(name string) func(line string) string {
	v.mu.Lock()
	f := v.functions[name]
	v.mu.Unlock()
	return func(line string) string {
		if f == nil {
			return line
		}
		return (*f.hide.Load())(line)
	}
}

// Changed looks at the secrets again, and names the functions whose instances should be replaced.
// Definitions lists those that may run. What none of them has used for a while is forgotten.
func (v *Vault) Changed(definitions func() []*spec.Function) (names []string) {
	v.mu.Lock()
	isEmpty := len(v.stored)+len(v.functions) == 0
	v.mu.Unlock()
	if isEmpty {
		return nil
	}
	wanted := slices.DeleteFunc(definitions(), func(definition *spec.Function) bool { return !definition.HasSecrets() })
	for _, w := range v.watched(wanted) {
		set, err := Read(v.dir, w.definition.Secrets)
		if err != nil {
			// A file that is missing for a moment is being replaced. A stored secret may still have changed.
			set = v.lastSet(w)
		}
		if set, err = v.addStored(set, w.definition); err == nil {
			v.compare(w, set)
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for name, f := range v.functions {
		if f.stale {
			f.stale = false
			names = append(names, name)
		}
	}
	return names
}

func (v *Vault) lastSet(w watched) Set {
	v.mu.Lock()
	defer v.mu.Unlock()
	return maps.Clone(w.set)
}

type watched struct {
	*function
	*given
}

func (v *Vault) watched(wanted []*spec.Function) (all []watched) {
	now := time.Now()
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, definition := range wanted {
		for _, id := range definition.SecretIDs() {
			if s := v.stored[id]; s != nil {
				s.lastUsed = now
			}
		}
	}
	maps.DeleteFunc(v.stored, func(_ string, s *stored) bool { return now.Sub(s.lastUsed) > keptUnused })
	for name, f := range v.functions {
		for revision, g := range f.given {
			if slices.ContainsFunc(wanted, func(d *spec.Function) bool { return d.SameInstances(g.definition) }) {
				g.lastUsed = now
				all = append(all, watched{f, g})
			} else if now.Sub(g.lastUsed) > keptUnused {
				delete(f.given, revision)
			}
		}
		if len(f.given) == 0 {
			delete(v.functions, name)
		}
	}
	return all
}

// compare takes a new value once two looks have found it, since the first may have caught a file half written.
func (v *Vault) compare(w watched, set Set) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case maps.Equal(set, w.set):
		w.seen = nil
	case maps.Equal(set, w.seen):
		w.set = set
		w.stale = true
	default:
		w.seen = set
		w.remember(set)
	}
}

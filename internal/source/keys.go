package source

import "slices"

// Keys are all the keys of one mapping, in the order of the reference.
type Keys[T any] []AnyKey[T]

// Info describes each key.
func (keys Keys[T]) Info() []KeyInfo {
	all := make([]KeyInfo, len(keys))
	for i, key := range keys {
		all[i] = key.Info()
	}
	return all
}

// Names lists the keys' names.
func (keys Keys[T]) Names() []string {
	all := make([]string, len(keys))
	for i, key := range keys {
		all[i] = key.name()
	}
	return all
}

// Defaults returns a T with the default of each key that is Filled.
func (keys Keys[T]) Defaults() T {
	var t T
	for _, key := range keys {
		key.fill(&t)
	}
	return t
}

// Read reads a mapping's fields. Every key's Type must have a Read.
func (keys Keys[T]) Read(d *Decoder, into *T, fields []Field) {
	names := keys.Names()
	for _, field := range fields {
		if i := slices.Index(names, field.Key.Text); i >= 0 {
			keys[i].Reader()(d, into, field)
		} else {
			d.Unknown(field, slices.Sorted(slices.Values(names)))
		}
	}
}

// Check returns the first value that its key does not take. A field that is zero passes, unless its key is Filled.
func (keys Keys[T]) Check(t *T) error {
	for _, key := range keys {
		if err := key.check(t); err != nil {
			return err
		}
	}
	return nil
}

// Conflict is a key that one of its Rules refuses.
type Conflict struct{ Key, Message string }

// Conflicts returns at most one for each key.
func (keys Keys[T]) Conflicts(t *T) (found []Conflict) {
	for _, key := range keys {
		if why := key.refusal(t); why != "" {
			found = append(found, Conflict{key.name(), key.name() + " " + why})
		}
	}
	return found
}

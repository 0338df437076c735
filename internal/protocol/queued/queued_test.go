package queued

import (
	"strings"
	"testing"
)

// A key becomes part of a NATS subject, where "*" or ">" would stand for other callers' calls.
func FuzzSplitID(f *testing.F) {
	key := strings.Repeat("a", KeyLength)
	for _, id := range []string{key + ".gateway.1", ActivationPrefix + key} {
		if got, _ := SplitID(id); got != key {
			f.Errorf("%s has the key %q", id, got)
		}
		f.Add(id)
	}
	f.Add(key[1:] + ">")
	f.Add(key[:3] + "*" + key[4:])
	f.Fuzz(func(t *testing.T, id string) {
		key, _ := SplitID(id)
		if key != "" &&
			(len(key) != KeyLength || strings.ContainsFunc(key, func(r rune) bool { return !strings.ContainsRune("0123456789abcdef", r) })) {
			t.Errorf("%q has the key %q", id, key)
		}
	})
}

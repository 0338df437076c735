package spec

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"tappet/internal/source"
)

// keysByField returns the key that is declared for each field of T, by the field's name. It fails the test for a field
// that has none and is not among the exceptions, and for a field that has two.
func keysByField[T any](t *testing.T, keys source.Keys[T], exceptions ...string) map[string]source.AnyKey[T] {
	t.Helper()
	var value T
	found := map[string]source.AnyKey[T]{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if field.Anonymous || slices.Contains(exceptions, field.Name) {
			continue
		}
		address := reflect.ValueOf(&value).Elem().FieldByIndex(field.Index).Addr().Interface()
		matching := slices.DeleteFunc(slices.Clone(keys), func(key source.AnyKey[T]) bool {
			return key.Pointer(&value) != address
		})
		if len(matching) != 1 {
			t.Errorf("%T.%s needs one key, declared beside its struct, and has %d", value, field.Name, len(matching))
			continue
		}
		found[field.Name] = matching[0]
	}
	names := slices.Sorted(slices.Values(keys.Names()))
	if len(slices.Compact(names)) != len(keys) {
		t.Errorf("two keys of %T have the same name: %v", value, keys.Names())
	}
	for _, info := range keys.Info() {
		if info.Takes == "" || !strings.HasSuffix(info.Doc, ".") {
			t.Errorf("the key %s of %T needs a type, and a Doc in whole sentences", info.Name, value)
		}
	}
	return found
}

func TestEveryFieldHasAKey(t *testing.T) {
	keysByField(t, FunctionKeys, "Rolling", "Project", "StoredSecrets")
	keysByField(t, GrantKeys)
	keysByField(t, RolloutKeys)
	keysByField(t, RolloutStepKeys)
	keysByField(t, SLOKeys)
	keysByField(t, SchedulingKeys)
	keysByField(t, credentialsKeys)
	// The exceptions are written elsewhere in the file, or worked out from it.
	keysByField(t, SettingsKeys, "Direct", "Gateway")
	keysByField(t, ScalingKeys, "Tenants")
	keysByField(t, WorkerKeys, "Label", "Protocol")
	keysByField(t, PlatformKeys, "Direct")
}

// A function that does not use a new key must keep its JSON: older control planes hash it, and a release that has a
// new field in its JSON is stored in a format that they refuse.
func TestNewFunctionKeysAreOmittedWhenUnset(t *testing.T) {
	alwaysStored := []string{"timeout", "start_timeout", "idle_timeout", "eject_for"}
	defaults := DefaultFunction()
	for name, key := range keysByField(t, FunctionKeys, "Rolling", "Project", "StoredSecrets") {
		field, _ := reflect.TypeFor[Function]().FieldByName(name)
		jsonName, omit, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case jsonName != key.Info().Name:
			t.Errorf("%s is %q in JSON and %q in YAML", name, jsonName, key.Info().Name)
		case slices.Contains(alwaysStored, jsonName):
		case omit != "omitzero" && (omit != "omitempty" || field.Type.Kind() == reflect.Struct):
			t.Errorf("%s must be omitted from JSON when it is unset: tag it omitempty, or omitzero for a struct", name)
		case key.IsSet(&defaults):
			t.Errorf("%s must be omitted from JSON when it is unset, so it cannot be Filled: apply its default where it is used",
				name)
		}
	}
}

func TestDefaultsAreNotShared(t *testing.T) {
	DefaultSettings().TagFrom[0] = TagFromBody
	if got := DefaultSettings().TagFrom; !slices.Equal(got, []TagSource{TagFromHeader}) {
		t.Errorf("the default has become %v", got)
	}
}

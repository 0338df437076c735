package spec

import (
	"reflect"
	"testing"
)

// setNonZero gives v some value other than its zero.
func setNonZero(t *testing.T, v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		v.SetString("x")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt() || v.CanUint() || v.CanFloat():
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.Zero(v.Type().Key()), reflect.Zero(v.Type().Elem()))
	case kind == reflect.Struct:
		setNonZero(t, v.Field(0))
	default:
		t.Fatalf("teach setNonZero about %v", v.Type())
	}
}

func TestProfileEqualComparesEveryField(t *testing.T) {
	for field := range reflect.TypeFor[Profile]().Fields() {
		var a, b Profile
		setNonZero(t, reflect.ValueOf(&a).Elem().FieldByIndex(field.Index))
		if a.Equal(b) || b.Equal(a) {
			t.Errorf("Equal ignores %s, so a change to it would never be rolled out", field.Name)
		}
		setNonZero(t, reflect.ValueOf(&b).Elem().FieldByIndex(field.Index))
		if !a.Equal(b) {
			t.Errorf("profiles with the same %s differ", field.Name)
		}
	}
}

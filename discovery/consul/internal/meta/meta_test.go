package meta

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tappet/internal/spec"
)

// fill gives every field under v a value that is not zero, and that no other field has.
func fill(t *testing.T, v reflect.Value, next *int) {
	*next++
	switch {
	case v.CanInt():
		v.SetInt(int64(*next))
	case v.CanUint():
		v.SetUint(uint64(*next))
	case v.CanFloat():
		v.SetFloat(float64(*next) + 0.125)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint("é", *next))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), next)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0), next)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i), next)
		}
	default:
		t.Fatalf("teach this test to fill a %s", v.Type())
	}
}

func mustMeta(t *testing.T, profile spec.Profile) map[string]string {
	t.Helper()
	meta, err := Of(profile)
	if err != nil {
		t.Fatal(err)
	}
	return meta
}

func TestEveryFieldOfAProfileIsCarried(t *testing.T) {
	var want spec.Profile
	fill(t, reflect.ValueOf(&want).Elem(), new(int))
	got, err := workerProfile(mustMeta(t, want))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestSimpleFieldsHaveKeysOfTheirOwn(t *testing.T) {
	profile := spec.Profile{
		Label: "w", Zone: "z", Sets: []string{"a", "b"}, Weight: 2, Distribution: "isolated", Slots: 3, Memory: 4, CPU: 0.5,
	}
	want := map[string]string{
		"label": "w", "zone": "z", "sets": "a,b", "weight": "2", "distribution": "isolated",
		"slots": "3", "memory": "4", "cpu": "0.5",
	}
	if diff := cmp.Diff(want, mustMeta(t, profile)); diff != "" {
		t.Error(diff)
	}
}

func TestTheLoadURLsQueryIsLeftOut(t *testing.T) {
	const load = "http://metrics.test/q?token=secret"
	platform := &spec.Platform{Kind: spec.OpenFaaS, URL: "http://faas.test", Load: load}
	got, err := Profile(spec.RoleWorker, mustMeta(t, spec.Profile{Label: "w", Platform: platform}))
	if err != nil || got.Platform.Load != "http://metrics.test/q" || platform.Load != load {
		t.Errorf("read %+v, %v; the caller's is now %q", got.Platform, err, platform.Load)
	}
}

func TestBadMetaIsRefused(t *testing.T) {
	withPlatform := func(platform spec.Platform) map[string]string {
		return mustMeta(t, spec.Profile{Label: "w", Platform: &platform})
	}
	truncated := withPlatform(spec.Platform{Kind: spec.OpenFaaS, URL: "http://faas.test"})
	truncated["profile-0"] = truncated["profile-0"][:40]
	for want, meta := range map[string]map[string]string{
		`cpu must be a number above 0, found "NaN"`: {"label": "w", "cpu": "NaN"},
		"illegal base64":         {"label": "w", "profile-0": "{not packed}"},
		"unexpected EOF":         truncated,
		"needs a kind":           withPlatform(spec.Platform{URL: "http://faas.test"}),
		"only a release can say": withPlatform(spec.Platform{Kind: spec.OpenFaaS, URL: "http://faas.test", Direct: true}),
	} {
		if _, err := Profile(spec.RoleWorker, meta); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

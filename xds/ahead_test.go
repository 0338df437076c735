package xds

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tappet/internal/spec"
)

func TestCompilingAheadGivesWhatAProxyWouldHaveBuilt(t *testing.T) {
	proxies := []Proxy{gateway, {Role: spec.RoleController, Label: "c", Listen: "127.0.0.1:7080"}}
	rapid.Check(t, func(t *rapid.T) {
		var d dials
		copy(d[:], rapid.SliceOfN(rapid.IntRange(0, 29), len(d), len(d)).Draw(t, "dials"))
		proxy := rapid.SampledFrom(proxies).Draw(t, "proxy")
		earlier := d.config(t)
		held := earlier.build(proxy, built{})
		d[rapid.IntRange(0, len(d)-1).Draw(t, "turned")]++
		next := d.config(t)
		next.CompileAhead(earlier)
		ahead := len(next.translations.ready())
		got, want := versions(next.build(proxy, held).snapshot), versions(d.config(t).snapshot(proxy))
		if after := len(next.translations.ready()); ahead != 1 || after != 1 || !slices.Equal(got, want) {
			t.Fatalf("%d translations were made ahead, and %d in all:\n got %q\nwant %q", ahead, after, got, want)
		}
	})
}

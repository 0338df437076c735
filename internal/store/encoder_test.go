package store_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/store"
)

func TestAReleaseEncoderWritesWhatEncodeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var encoder store.ReleaseEncoder
	var functions map[string]spec.Function
	for version := range int64(300) {
		switch random.IntN(6) {
		case 0:
			functions = nil
		case 1, 2:
			functions = map[string]spec.Function{}
			for range random.IntN(3) {
				f := spec.DefaultFunction()
				f.Image = []string{"", "an.example/<image>"}[random.IntN(2)]
				functions[fmt.Sprint("f", random.IntN(2))] = f
			}
		}
		const decoy = `"functions":null`
		release := &store.Release{
			Entry: store.Entry{Version: version, Note: decoy},
			Content: spec.Content{
				Script: []source.File{{Text: decoy}}, Functions: functions, LeastLoaded: random.IntN(4) == 0,
			},
		}
		if random.IntN(10) == 0 {
			release = nil
		}
		wrap := func(r *store.Release) any { return store.State{Release: r} }
		got, err := encoder.Encode(release, wrap)
		if want, _ := store.Encode(wrap(release)); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%v\ngot  %s\nwant %s", err, got, want)
		}
	}
}

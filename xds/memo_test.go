package xds

import (
	"reflect"
	"runtime"
	"testing"
	"weak"

	"tappet/xds/internal/model"
)

const twoPickedTags = `
- fixed: [{workers: [{wrk: a}, {wrk: b}], strategy: min_latency}]
  followup: fail
- default: [{workers: [{set: , strategy: min_latency}]}]
`

func TestPicksAfterCompilesOnlyWhatDiffers(t *testing.T) {
	a, b, c := member("a", "127.0.0.1:1"), member("b", "127.0.0.1:2"), member("c", "127.0.0.1:3")
	earlier := mustConfig(t, inputWith(t, twoPickedTags, a, b))
	before := earlier.PicksAfter(nil, "plant")
	input := inputWith(t, twoPickedTags, a, b, c)
	config := mustConfig(t, input)
	after := config.PicksAfter(earlier, "plant")
	if want := mustConfig(t, input).Picks("plant"); len(want) != 2 || !reflect.DeepEqual(after, want) {
		t.Errorf("got %v, want %v", after, want)
	}
	fixed := config.networks.peek(gatewayKind{"plant", model.InRoom}).Gateway.Routes["fixed"].Pick
	if after[fixed] != before[fixed] {
		t.Error("a plan that did not change was compiled again")
	}

	oldConfig, oldNetwork := weak.Make(earlier), weak.Make(
		earlier.networks.peek(gatewayKind{"plant", model.InRoom}).Gateway,
	)
	runtime.GC()
	if oldConfig.Value() != nil || oldNetwork.Value() != nil {
		t.Error("the earlier generation is still reachable")
	}
	runtime.KeepAlive(config)
}

// If a lock is held across a compile, this test deadlocks.
func TestOneZonesCompileHoldsUpNothingElse(t *testing.T) {
	input := inputWith(t, twoPickedTags, member("a", "127.0.0.1:1"), member("b", "127.0.0.1:2"))
	config := mustConfig(t, input)
	config.networks.get(gatewayKind{"slow", model.InRoom}, func() model.Network {
		if len(config.Picks("other")) == 0 || len(mustConfig(t, input).PicksAfter(config, "slow")) == 0 {
			t.Error("there are no pick trees")
		}
		_, err := config.Dump(gateway)
		must(t, err)
		return model.Network{}
	})
}

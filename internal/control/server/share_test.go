package server

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"tappet/internal/control/roster"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/xds"
)

func TestPartialSharesAddUpToTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomShare := func() *share {
		s := &share{PeerState: roster.PeerState{Version: random.Int64N(2)}}
		for range random.IntN(6) {
			label, generation := fmt.Sprint("m", random.IntN(4)), fmt.Sprint(random.IntN(2))
			s.Members = append(s.Members, &link.Report{Profile: spec.Profile{Label: label}, Generation: generation})
			s.Proxies = append(s.Proxies, xds.ProxyStatus{Proxy: node.Proxy{Label: label}, Generation: generation})
		}
		return s
	}
	last := randomShare()
	peer := last.applyTo(&roster.Peer{})
	for range 2000 {
		whole := randomShare()
		if changes := whole.changesSince(last); changes != nil {
			peer = changes.applyTo(peer)
		}
		if peer.Version != whole.Version ||
			!reflect.DeepEqual(groupByKey(peer.Members, roster.KeyOfReport), groupByKey(whole.Members, roster.KeyOfReport)) ||
			!reflect.DeepEqual(groupByKey(peer.Proxies, roster.KeyOfProxy), groupByKey(whole.Proxies, roster.KeyOfProxy)) {
			t.Fatalf("got %+v, want %+v", peer, whole)
		}
		last = whole
	}
}

func TestAnAckSharesOnlyItsOwnReport(t *testing.T) {
	before, after := &share{}, &share{}
	for n := range 100 {
		profile := spec.Profile{Label: fmt.Sprint("w", n)}
		before.Members = append(before.Members, &link.Report{Profile: profile})
		after.Members = append(after.Members, &link.Report{Profile: profile, Load: &spec.Load{Running: n}})
	}
	if changes := after.changesSince(before); changes != nil {
		t.Errorf("a change of load alone sends %+v", changes)
	}
	after.Members[7].Generation = "new"
	if changes := after.changesSince(before); !slices.Equal(changes.Members, after.Members[7:8]) {
		t.Errorf("an ack sends %d reports", len(changes.Members))
	}
}

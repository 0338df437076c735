package snapshot

import (
	"testing"

	"tappet/internal/control/release"
	"tappet/internal/protocol/link"
)

func TestHeartbeatsSlowOnlyInALargeFleetThatDoesNotGoByLoad(t *testing.T) {
	for _, c := range []struct {
		members int
		release release.Prepared
		want    bool
	}{
		{members: 1000},
		{members: 1001, want: true},
		{members: 1001, release: release.Prepared{UsesAllocator: true}},
		{members: 1001, release: release.Prepared{GatewaysNeedCatalog: true}},
	} {
		var s Snapshot
		s.Roster.LocalMembers = make([]*link.Report, c.members)
		if got := s.slowsHeartbeats(&c.release); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

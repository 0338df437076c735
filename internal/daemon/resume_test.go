package daemon

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// startWorker returns a worker's follower, and the last desired state that it has applied.
func startWorker(dir, zone string) (*follower, *link.DesiredState) {
	log := slog.New(slog.DiscardHandler)
	self := &Self{Role: spec.RoleWorker, Profile: spec.Profile{Label: "w", Zone: zone}, StateDir: dir, Log: log}
	applied := &link.DesiredState{}
	return &follower{
		Member: &Member{Self: self, Link: &link.Member{Log: log}},
		apply:  func(desired *link.DesiredState, _ bool) { *applied = *desired },
		memory: openMemory(self),
	}, applied
}

func TestHowAWorkerComesBack(t *testing.T) {
	drained := &link.DesiredState{Store: "s", Version: 3, Drained: true}
	ended, end := context.WithCancel(t.Context())
	end()
	for name, c := range map[string]struct {
		before           func(*follower)
		zone             string
		resumes, drained bool
	}{
		"serving": {before: func(*follower) {}, resumes: true},
		"drained": {before: func(f *follower) { f.follow(drained) }, resumes: true, drained: true},
		"stopped": {before: func(f *follower) {
			f.Link.Leave(ended)
			f.follow(drained)
		}, resumes: true},
		"drained, then stopped": {before: func(f *follower) {
			f.follow(drained)
			f.Link.Leave(ended)
			f.follow(drained)
		}, resumes: true, drained: true},
		"in another zone": {before: func(*follower) {}, zone: "other"},
		"with a damaged file": {before: func(f *follower) {
			_ = os.Truncate(filepath.Join(f.StateDir, catalogFile), 20)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				first, _ := startWorker(dir, "")
				first.follow(&link.DesiredState{Store: "s", Version: 3, Catalog: &spec.Catalog{Queue: 7}})
				c.before(first)

				second, applied := startWorker(dir, c.zone)
				second.resume(t.Context())
				resumed := applied.Catalog != nil && applied.Catalog.Queue == 7
				if resumed != c.resumes || applied.Drained != c.drained {
					t.Errorf("it applied %+v", applied)
				}
				if held := second.memory.release; held.Store != "s" || held.Version != 3 {
					t.Errorf("it holds %+v", held)
				}
			})
		})
	}
}

package server

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"tappet/discovery"
	"tappet/internal/control/roster"
	"tappet/internal/protocol/link"
	"tappet/internal/spec/features"
	"tappet/internal/store"
	"tappet/internal/util/backoff"
)

const shareMethod link.Method[struct{}, share] = "Share"

// partialSharesKey is gRPC metadata with which a peer says that it takes partial shares. The first release does not.
const partialSharesKey = "tappet-partial-shares"

// servePeer sends a whole share, with the members' load, on each heartbeat. In between it sends only what changed.
func (s *Server) servePeer(conn grpc.BidiStreamingServer[struct{}, share]) error {
	ctx := conn.Context()
	if err := s.authorizePeer(ctx); err != nil {
		return err
	}
	takesPartial := len(metadata.ValueFromIncomingContext(ctx, partialSharesKey)) > 0
	known := features.Known(reflect.TypeFor[store.State]())
	heartbeat := time.NewTicker(link.Heartbeat)
	defer heartbeat.Stop()
	// last is nil when a whole share is due.
	var last *share
	for {
		state := s.Loop.Snapshot()
		whole := wholeShare(state, known)
		message := whole
		if last != nil && whole.Allocation == last.Allocation {
			message = whole.changesSince(last)
		}
		if message != nil && !takesPartial {
			message = whole
		}
		if message != nil {
			if err := conn.Send(message); err != nil {
				return err
			}
		}
		last = whole
		select {
		case <-state.Replaced:
		case <-heartbeat.C:
			last = nil
		case <-ctx.Done():
			return nil
		}
	}
}

// FollowPeers keeps a stream from every other control plane, until ctx ends.
func (s *Server) FollowPeers(ctx context.Context, peers discovery.Peers, ownAddress string) {
	var followers sync.WaitGroup
	defer followers.Wait()
	stops := map[string]context.CancelFunc{}
	peers.WatchControlPlanes(ctx, func(addresses []string) {
		for address, stop := range stops {
			if !slices.Contains(addresses, address) {
				stop()
				delete(stops, address)
			}
		}
		for _, address := range addresses {
			if address != ownAddress && stops[address] == nil {
				peerCtx, stop := context.WithCancel(ctx)
				stops[address] = stop
				followers.Go(func() { s.followPeer(peerCtx, address) })
			}
		}
	})
}

func (s *Server) followPeer(ctx context.Context, address string) {
	ctx = metadata.AppendToOutgoingContext(ctx, partialSharesKey, "1")
	retry := backoff.New(100*time.Millisecond, time.Second)
	logged := ""
	for {
		peer := &roster.Peer{Since: time.Now()}
		receive := func(message *share) error {
			retry.Reset()
			logged = ""
			next := message.applyTo(peer)
			peer = next
			s.Loop.UpdateRoster(func(r *roster.Roster) { r.SetPeer(address, next) })
			return nil
		}
		err := shareMethod.Converse(ctx, address, s.Credentials, link.Conversation[struct{}, share]{Receive: receive})
		s.Loop.UpdateRoster(func(r *roster.Roster) { r.SetPeer(address, nil) })
		if cause := link.Cause(err); ctx.Err() == nil && cause != logged {
			logged = cause
			s.Log.Warn("no link to another control plane; still trying", "address", address, "error", err)
		}
		if !retry.Wait(ctx) {
			return
		}
	}
}

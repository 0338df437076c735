package server

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc"

	"tappet/internal/code/blobs"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/util/sorting"
)

// codeService is what the server keeps for functions' code.
type codeService struct {
	// ctx bounds copies, which outlast whoever asked for them.
	ctx  context.Context
	stop context.CancelFunc
	// copies has one for each manifest. They take turns under copying, so that a layer which two share comes once.
	copies  singleflight.Group
	copying sync.Mutex
	// grants has when each grant ends.
	grants sync.Map
}

// grant lets a worker download code that it is to check, before any release gives it that.
type grant struct {
	Worker   string `json:"worker"`
	Manifest string `json:"manifest"`
}

// Grant lasts a little longer than the pause between two questions to the worker.
func (s *Server) Grant(worker, manifest string) {
	const lasts = 15 * time.Second
	g, ends := grant{worker, manifest}, new(time.Now().Add(lasts))
	s.code.grants.Store(g, ends)
	time.AfterFunc(lasts, func() { s.code.grants.CompareAndDelete(g, ends) })
}

func (s *Server) serveCode(conn grpc.BidiStreamingServer[link.CodeRequest, link.Chunk]) error {
	ctx := conn.Context()
	request, err := conn.Recv()
	switch {
	case err != nil:
		return err
	case s.Code == nil:
		err = blobs.ErrMissing
	case request.Worker == "":
		// A peer gets only what is here. Otherwise two that lack it would wait for each other.
		err = s.authorizePeer(ctx)
	case !s.mayDownload(ctx, grant{request.Worker, request.Manifest}):
		s.Log.Warn("refused a download of code", "worker", request.Worker, "manifest", request.Manifest)
		err = blobs.ErrDenied
	default:
		err = s.CopyCode(ctx, request.Manifest)
	}
	if err == nil {
		err = s.Code.Send(request.Request, link.ChunkWriter{Stream: conn})
	}
	return link.CodeStatus(err)
}

func (s *Server) mayDownload(ctx context.Context, g grant) bool {
	state := s.Loop.Snapshot()
	worker, isKnown := state.Worker(g.Worker)
	if !isKnown || s.authorize(ctx, worker.Identity(spec.RoleWorker)) != nil {
		return false
	}
	if _, granted := s.code.grants.Load(g); granted || state.GivesCode(g.Worker, g.Manifest) {
		return true
	}
	// The grant may be a peer's, or the worker may have a release that has not reached us yet.
	return s.anyPeer(ctx, codeQuestion{Permits: &g, Version: state.Version()}).State == spec.TaskDone
}

// CopyCode returns once this control plane has all of a manifest. If ctx ends first, the copy goes on.
func (s *Server) CopyCode(ctx context.Context, manifest string) error {
	if s.Code.HasWhole(manifest) {
		return nil
	}
	copied := s.code.copies.DoChan(manifest, func() (any, error) {
		s.code.copying.Lock()
		defer s.code.copying.Unlock()
		return nil, s.Code.Copy(s.code.ctx, blobs.Download{Manifest: manifest, Fetch: s.fetchFromPeers})
	})
	select {
	case result := <-copied:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// fetchFromPeers asks those in our own zone first.
func (s *Server) fetchFromPeers(ctx context.Context, request blobs.Request, to io.Writer) error {
	state := s.Loop.Snapshot()
	isNear := func(address string) bool { return state.Roster.Peers[address].Zone == state.Self.Zone }
	addresses := slices.SortedFunc(maps.Keys(state.Roster.Peers), func(a, b string) int {
		return cmp.Or(sorting.TrueFirst(isNear(a), isNear(b)), cmp.Compare(a, b))
	})
	return link.FetchCode(ctx, addresses, s.Credentials, link.CodeRequest{Request: request}, to)
}

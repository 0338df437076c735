// Package server is the control plane's gRPC side: xDS for Envoys, a stream for each member, and streams between peers.
//
// It decides nothing. Each stream has its own goroutines, which hand what they receive to the loop,
// and send what the latest snapshot says.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"tappet/internal/code/blobs"
	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
	"tappet/internal/pki"
	"tappet/internal/protocol/link"
	"tappet/xds"
)

// Loop is the owner of the control plane's state. None of its methods blocks.
type Loop interface {
	Snapshot() *snapshot.Snapshot
	// UpdateRoster has the loop make the change, and act on it.
	UpdateRoster(change func(*roster.Roster))
	// UpdateRosterLazily is UpdateRoster for a change that can wait for the next tick.
	UpdateRosterLazily(change func(*roster.Roster))
	// ProxiesChanged says that XDS.Proxies would give another answer.
	ProxiesChanged()
}

// Options describe a server.
type Options struct {
	Loop Loop
	// Credentials is nil when links are not secured.
	Credentials *pki.Credentials
	Log         *slog.Logger
	// Code is nil if the control plane keeps none.
	Code      *blobs.Store
	Certifier Certifier
	// AnswerOwn gives the control plane's own part of an answer.
	AnswerOwn func(link.Question) link.Answer
	// CallFailed is told of each error that a proxy gave a caller.
	CallFailed func(tag, code string)
	// CredentialsChecked is told whether a direct worker's platform rejects them, when that changes.
	CredentialsChecked func(worker string, rejected bool)
}

// Server is safe for concurrent use.
type Server struct {
	Options
	XDS  *xds.Server
	grpc *grpc.Server

	lastStream atomic.Int64
	// streams maps each roster.StreamID to its *memberStream, so that questions can reach them.
	streams sync.Map
	code    codeService
	// conns maps each secured net.Conn to its peer's certificates.
	conns sync.Map
}

// New returns a server that is not serving yet.
func New(options Options) *Server {
	s := &Server{Options: options}
	s.code.ctx, s.code.stop = context.WithCancel(context.Background())
	s.XDS = xds.NewServer(xds.Hooks{
		Log:         options.Log,
		Authorize:   s.authorizeProxy,
		Outranked:   func(version int64) bool { return s.Loop.Snapshot().ShouldHandOver(version) },
		Withhold:    func(offer xds.FirstOffer) bool { return s.Loop.Snapshot().WithholdsFromProxy(offer) },
		Changed:     options.Loop.ProxiesChanged,
		Failed:      options.CallFailed,
		Credentials: options.CredentialsChecked,
	})
	s.grpc = grpc.NewServer(s.grpcOptions()...)
	s.XDS.Register(s.grpc)
	link.Join.Serve(s.grpc, s.serveMember)
	shareMethod.Serve(s.grpc, s.servePeer)
	askMethod.Serve(s.grpc, s.answerPeer)
	link.Code.Serve(s.grpc, s.serveCode)
	codeQuestionMethod.Serve(s.grpc, s.answerCodeQuestion)
	if s.Credentials != nil {
		link.Enrol.Serve(s.grpc, s.serveEnrol)
		link.Renew.Serve(s.grpc, s.serveRenew)
	}
	return s
}

func (s *Server) grpcOptions() []grpc.ServerOption {
	options := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(link.MaxMessage),
		grpc.ForceServerCodecV2(codec{}),
		// Thousands of connections each carry a small message a second.
		grpc.ReadBufferSize(4 << 10),
		grpc.StaticStreamWindowSize(link.Window),
		grpc.StaticConnWindowSize(link.Window),
		// A member with a slow heartbeat is heard just before it would be pinged.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: link.SlowHeartbeat * 11 / 10, Timeout: 6 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(
			keepalive.EnforcementPolicy{MinTime: 500 * time.Millisecond, PermitWithoutStream: true}),
	}
	if s.Credentials != nil {
		options = append(options,
			grpc.Creds(trackedTLS{credentials.NewTLS(s.serverTLS()), &s.conns}),
			grpc.StreamInterceptor(s.admit),
			grpc.UnaryInterceptor(refuseUnary),
			grpc.MaxHeaderListSize(64<<10),
		)
	}
	return options
}

// Serve returns nil after Stop.
func (s *Server) Serve(listener net.Listener) error {
	if err := s.grpc.Serve(listener); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
		return fmt.Errorf("serve the other roles at %s: %w", listener.Addr(), err)
	}
	return nil
}

// Stop closes every stream.
func (s *Server) Stop() {
	s.code.stop()
	s.grpc.Stop()
}

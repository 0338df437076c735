package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"tappet/internal/control/roster"
	"tappet/internal/pki"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
)

// identity returns who is at the other end. It is nil when links are not secured.
func (s *Server) identity(ctx context.Context) (*spec.Identity, error) {
	if s.Credentials == nil {
		return nil, nil
	}
	if from, ok := peer.FromContext(ctx); ok {
		if info, ok := from.AuthInfo.(credentials.TLSInfo); ok && len(info.State.PeerCertificates) > 0 {
			identity, err := pki.IdentityOf(info.State.PeerCertificates[0])
			return &identity, err
		}
	}
	return nil, errors.New("it showed no certificate")
}

func (s *Server) authorize(ctx context.Context, claim spec.Identity) error {
	identity, err := s.identity(ctx)
	if err != nil || identity == nil {
		return err
	}
	return identity.Vouches(claim)
}

func (s *Server) authorizeProxy(ctx context.Context, proxy node.Proxy) error {
	err := s.authorize(ctx, spec.Identity{Role: proxy.Role, Label: proxy.Label, Zone: proxy.Zone})
	if err != nil {
		s.reject(proxy.Role, proxy.Label, err)
	}
	return err
}

func (s *Server) authorizePeer(ctx context.Context) error {
	identity, err := s.identity(ctx)
	if err != nil || identity != nil && identity.Role != spec.RoleControl {
		return status.Error(codes.PermissionDenied, "only a control plane may ask for this")
	}
	return nil
}

// reject gives the problem no subject, since a process that has the name by right may be connected.
func (s *Server) reject(role spec.Role, label string, reason error) {
	text := fmt.Sprintf("the %.20s %.128q was turned away: %v", role, label, reason)
	s.recordRejection(admin.Problem{Kind: admin.ProblemTurnedAway, Text: text})
}

// recordRejection shows the problem in the status, and logs it if it is new.
func (s *Server) recordRejection(problem admin.Problem) {
	now := time.Now()
	s.Loop.UpdateRoster(func(r *roster.Roster) {
		if r.Reject(problem, now) {
			s.Log.Warn(problem.Text)
		}
	})
}

package server

import (
	"context"
	"crypto/x509"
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
	chain := chainOf(ctx)
	if len(chain) == 0 {
		return nil, errors.New("it showed no certificate")
	}
	identity, err := pki.IdentityOf(chain[0])
	return &identity, err
}

// chainOf returns the certificates that the other end has shown.
func chainOf(ctx context.Context) []*x509.Certificate {
	if from, ok := peer.FromContext(ctx); ok {
		if info, ok := from.AuthInfo.(credentials.TLSInfo); ok {
			return info.State.PeerCertificates
		}
	}
	return nil
}

func (s *Server) authorize(ctx context.Context, claim spec.Identity) error {
	identity, err := s.identity(ctx)
	if err != nil || identity == nil {
		return err
	}
	return identity.Vouches(claim)
}

func (s *Server) authorizeProxy(ctx context.Context, proxy node.Proxy) error {
	if err := s.checkLabel(proxy.Role, proxy.Label); err != nil {
		return err
	}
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

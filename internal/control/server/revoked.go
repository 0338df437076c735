package server

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// Revoke refuses these members from now on, and closes their connections.
func (s *Server) Revoke(revoked spec.Revocations) {
	if s.Credentials == nil {
		return
	}
	s.Credentials.SetRevoked(revoked)
	for conn, chain := range s.conns.Range {
		if s.Credentials.CheckRevoked(chain.([]*x509.Certificate)) != nil {
			// Closing a TLS connection writes to it, and may block.
			go conn.(net.Conn).Close()
		}
	}
}

// admit stands before every stream. The handshake lets in revoked members, and machines that have yet to join.
func (s *Server) admit(
	service any,
	stream grpc.ServerStream,
	info *grpc.StreamServerInfo,
	next grpc.StreamHandler,
) error {
	chain := chainOf(stream.Context())
	if len(chain) == 0 && info.FullMethod != link.Enrol.Path() {
		return status.Error(codes.PermissionDenied, "it showed no certificate")
	}
	if err := s.Credentials.CheckRevoked(chain); err != nil {
		return status.Error(codes.PermissionDenied, err.Error())
	}
	return next(service, stream)
}

// checkLabel is for links that are not secured too, where a label is all there is to go by.
func (s *Server) checkLabel(role spec.Role, label string) error {
	if s.Loop.Snapshot().Keyring.Revoked.Bars(role, label) {
		return status.Error(codes.PermissionDenied, fmt.Sprintf("the %s %s has been revoked", role, label))
	}
	return nil
}

// trackedTLS keeps each open connection in a map, with its peer's certificates.
type trackedTLS struct {
	credentials.TransportCredentials
	conns *sync.Map
}

func (t trackedTLS) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	secured, info, err := t.TransportCredentials.ServerHandshake(raw)
	if err != nil {
		return nil, nil, err
	}
	conn := &trackedConn{secured, t.conns}
	t.conns.Store(conn, info.(credentials.TLSInfo).State.PeerCertificates)
	return conn, info, nil
}

type trackedConn struct {
	net.Conn
	conns *sync.Map
}

func (c *trackedConn) Close() error {
	c.conns.Delete(c)
	return c.Conn.Close()
}

// refuseUnary keeps a method that is added later from going around admit. There is none that is not a stream.
func refuseUnary(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
	return nil, status.Error(codes.Unimplemented, "only streams are served")
}

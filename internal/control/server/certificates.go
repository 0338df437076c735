package server

import (
	"context"
	"crypto/x509"
	"errors"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"tappet/internal/pki"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// Certifier gives members their certificates. An error that matches link.ErrRefused is final.
type Certifier interface {
	// CheckInvited is quick, and asks no store.
	CheckInvited(secret string) error
	Enrol(ctx context.Context, secret string, roles []spec.Role, request *x509.CertificateRequest) (pki.Issued, error)
	Renew(current *x509.Certificate) (pki.Issued, error)
}

func (s *Server) serveEnrol(conn grpc.BidiStreamingServer[link.EnrolRequest, pki.Issued]) error {
	secret := strings.Join(metadata.ValueFromIncomingContext(conn.Context(), link.JoinSecretKey), "")
	if err := s.Certifier.CheckInvited(secret); err != nil {
		return refusal(err)
	}
	message, err := conn.Recv()
	if err != nil {
		return err
	}
	request, err := x509.ParseCertificateRequest(message.Request)
	if err == nil {
		err = request.CheckSignature()
	}
	if err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	issued, err := s.Certifier.Enrol(conn.Context(), secret, message.Roles, request)
	if err != nil {
		return refusal(err)
	}
	return conn.Send(&issued)
}

func (s *Server) serveRenew(conn grpc.BidiStreamingServer[struct{}, pki.Issued]) error {
	issued, err := s.Certifier.Renew(chainOf(conn.Context())[0])
	if err != nil {
		return refusal(err)
	}
	return conn.Send(&issued)
}

func refusal(err error) error {
	if errors.Is(err, link.ErrRefused) {
		// The client puts the prefix back.
		return status.Error(codes.PermissionDenied, strings.TrimPrefix(err.Error(), link.ErrRefused.Error()+": "))
	}
	return status.Error(codes.Unavailable, err.Error())
}

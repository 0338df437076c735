package server

import (
	"crypto/tls"
	"errors"
	"fmt"

	"tappet/internal/pki"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

// serverTLS reports those who fail the handshake with an expired certificate, since they get no further.
func (s *Server) serverTLS() *tls.Config {
	config := s.Credentials.ServerTLS(spec.Roles...)
	s.Credentials.AdmitJoiners(config)
	verify := config.VerifyConnection
	config.VerifyConnection = func(state tls.ConnectionState) error {
		err := verify(state)
		if expired, is := errors.AsType[*pki.ExpiredError](err); is {
			s.recordRejection(admin.Problem{
				Kind:    admin.ProblemCertificateExpired,
				Subject: admin.Subject(expired.Peer.Role, expired.Peer.Label),
				Text:    fmt.Sprintf("%v, so it cannot connect: %s", expired, expired.Remedy),
			})
		}
		return err
	}
	return config
}

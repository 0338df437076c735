package pki

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"tappet/internal/spec"
)

// ServerTLS requires a client certificate of one of the roles, or asks for none if no role is given.
// Each handshake uses the current files. ALPN is left to the server that takes the configuration.
//
// The client's identity is in PeerCertificates[0]. VerifiedChains stays empty.
func (c *Credentials) ServerTLS(allowed ...spec.Role) *tls.Config {
	config := &tls.Config{
		MinVersion: tls.VersionTLS12,
		// A resumed session would outlive the certificate that opened it.
		SessionTicketsDisabled: true,
		GetCertificate:         func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &c.current.Load().pair, nil },
	}
	if len(allowed) > 0 {
		// ClientCAs cannot change, and GetConfigForClient would lose the ALPN that gRPC and net/http add to their copies.
		config.ClientAuth = tls.RequireAnyClientCert
		config.VerifyConnection = func(state tls.ConnectionState) error {
			chain := state.PeerCertificates
			if err := verifyPeer(chain, c.current.Load().roots, x509.ExtKeyUsageClientAuth, allowed...); err != nil {
				return err
			}
			return c.CheckRevoked(chain)
		}
	}
	return config
}

// ClientTLS presents the current certificate, and accepts any server of the role that the current CAs vouch for.
func (c *Credentials) ClientTLS(server spec.Role) *tls.Config {
	config := clientTLS(func() *x509.CertPool { return c.current.Load().roots }, server)
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		return &c.current.Load().pair, nil
	}
	return config
}

// ClientTLSFromCA is ClientTLS for a client that has no certificate of its own.
func ClientTLSFromCA(caFile string, server spec.Role) (*tls.Config, error) {
	bundle, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("read the CA's certificate: %w", err)
	}
	authorities, err := parseCertificates(string(bundle))
	if err != nil {
		return nil, fmt.Errorf("%s %w", caFile, err)
	}
	roots := poolOf(authorities)
	return clientTLS(func() *x509.CertPool { return roots }, server), nil
}

func clientTLS(roots func() *x509.CertPool, server spec.Role) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		// Servers are known by role, not by host name, so VerifyConnection does the checking.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			return verifyPeer(state.PeerCertificates, roots(), x509.ExtKeyUsageServerAuth, server)
		},
	}
}

func verifyPeer(chain []*x509.Certificate, roots *x509.CertPool, usage x509.ExtKeyUsage, allowed ...spec.Role) error {
	if len(chain) == 0 {
		return errors.New("the peer sent no certificate")
	}
	if _, err := verifyChain(chain, roots, usage, time.Now()); err != nil {
		return fmt.Errorf("check the peer's certificate: %w", explainExpiry(err, chain, roots, usage))
	}
	peer, err := IdentityOf(chain[0])
	if err != nil {
		return err
	}
	if !slices.Contains(allowed, peer.Role) {
		return fmt.Errorf("the peer is %s, but its role must be among %q", peer.Describe(), allowed)
	}
	return nil
}

func verifyChain(
	chain []*x509.Certificate, roots *x509.CertPool, usage x509.ExtKeyUsage, at time.Time,
) ([][]*x509.Certificate, error) {
	return chain[0].Verify(x509.VerifyOptions{
		Roots: roots, Intermediates: poolOf(chain[1:]), KeyUsages: []x509.ExtKeyUsage{usage}, CurrentTime: at,
	})
}

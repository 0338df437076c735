package pki

import (
	"crypto/x509"
	"fmt"

	"tappet/internal/spec"
)

// RevokedError fails a handshake with a member that has been revoked.
type RevokedError struct{ Peer spec.Identity }

func (e *RevokedError) Error() string {
	return fmt.Sprintf("the %s %s has been revoked", e.Peer.Role, e.Peer.Label)
}

// SetRevoked makes later handshakes fail for these members. Closing their connections is up to the caller.
func (c *Credentials) SetRevoked(revoked spec.Revocations) { c.revoked.Store(&revoked) }

// CheckRevoked takes a peer's chain, which has been verified or is empty.
func (c *Credentials) CheckRevoked(chain []*x509.Certificate) error {
	revoked := c.revoked.Load()
	if revoked == nil || len(chain) == 0 {
		return nil
	}
	peer, err := IdentityOf(chain[0])
	if admitted, _ := Admitted(chain[0]); err == nil && revoked.Covers(peer, admitted) {
		return &RevokedError{peer}
	}
	return err
}

package pki

import (
	"crypto/x509"
	"fmt"
	"time"

	"tappet/internal/spec"
)

// longestWarning bounds how long before its end a certificate is due.
const longestWarning = 30 * 24 * time.Hour

// Expiry says when a certificate ends. It is zero if there is none, or if that is not known.
type Expiry struct {
	Expires time.Time `json:"expires"`
	// Due is when it should have been renewed.
	Due time.Time `json:"due"`
}

// Expiries are those of the certificates that one process depends on.
type Expiries struct {
	Own Expiry `json:"certificate,omitzero"`
	// CA is the one that vouches for Own. Others in the bundle may be on their way out.
	CA Expiry `json:"ca_certificate,omitzero"`
	// Serving is the one that a gateway shows to callers.
	Serving Expiry `json:"serving_certificate,omitzero"`
}

// expiryOf makes a certificate due in the last third of its life, or its last month.
func expiryOf(cert *x509.Certificate) Expiry {
	life := max(cert.NotAfter.Sub(cert.NotBefore)-clockSkew, 0)
	return Expiry{Expires: cert.NotAfter, Due: cert.NotAfter.Add(-min(life/3, longestWarning))}
}

// ServingExpiry gives half the usual warning, since ACME clients only begin to renew in the last third.
func ServingExpiry(cert *x509.Certificate) Expiry {
	e := expiryOf(cert)
	e.Due = e.Due.Add(e.Expires.Sub(e.Due) / 2)
	return e
}

// authorityExpiry returns the first CA to end in the chain that lasts longest.
func authorityExpiry(chains [][]*x509.Certificate) (latest Expiry) {
	for _, chain := range chains {
		first := chain[len(chain)-1]
		for _, cert := range chain[1:] {
			if cert.NotAfter.Before(first.NotAfter) {
				first = cert
			}
		}
		if first.NotAfter.After(latest.Expires) {
			latest = expiryOf(first)
		}
	}
	return latest
}

// Expiries is zero for nil credentials.
func (c *Credentials) Expiries() Expiries {
	if c == nil {
		return Expiries{}
	}
	current := c.current.Load()
	return Expiries{Own: expiryOf(current.pair.Leaf), CA: current.authority}
}

// ExpiredError fails a handshake with a peer whose certificate is from our CA, but has ended.
type ExpiredError struct {
	Peer    spec.Identity
	Expired time.Time
	Remedy  string
}

func (e *ExpiredError) Error() string {
	return fmt.Sprintf("the certificate of the %s %s expired at %s",
		e.Peer.Role, e.Peer.Label, e.Expired.Format(time.RFC3339))
}

// explainExpiry returns an ExpiredError if the chain would have passed before it ended, and otherwise err.
// A stranger's certificate therefore cannot put a name in the status.
func explainExpiry(err error, chain []*x509.Certificate, roots *x509.CertPool, usage x509.ExtKeyUsage) error {
	end := chain[0].NotAfter
	if time.Now().Before(end) {
		return err
	}
	if _, earlierErr := verifyChain(chain, roots, usage, end); earlierErr != nil {
		return err
	}
	peer, identityErr := IdentityOf(chain[0])
	if identityErr != nil {
		return err
	}
	return &ExpiredError{Peer: peer, Expired: end, Remedy: remedy(chain[0])}
}

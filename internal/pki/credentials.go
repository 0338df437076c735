package pki

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"sync/atomic"
	"time"

	"tappet/internal/spec"
)

// Credentials is a role's folder as it was when last found in order. It is safe for concurrent use.
type Credentials struct {
	dir     string
	current atomic.Pointer[material]
	revoked atomic.Pointer[spec.Revocations]
}

// material is one checked set of files. Nobody changes it.
type material struct {
	files     files
	identity  spec.Identity
	pair      tls.Certificate
	roots     *x509.CertPool
	authority Expiry
	// root is the one of roots that vouches for the certificate.
	root *x509.Certificate
}

// Load reads and checks the ca.pem, cert.pem and key.pem in dir.
func Load(dir string) (*Credentials, error) {
	found, err := readFiles(dir)
	if err != nil {
		return nil, fmt.Errorf(`read the files that "tappet certs issue" makes: %w`, err)
	}
	loaded, err := found.parse()
	if err != nil {
		return nil, fmt.Errorf("certificates in %s: %w", dir, err)
	}
	return newCredentials(dir, loaded), nil
}

func newCredentials(dir string, loaded *material) *Credentials {
	c := &Credentials{dir: dir}
	c.current.Store(loaded)
	return c
}

// Identity never changes, whatever is rotated.
func (c *Credentials) Identity() spec.Identity { return c.current.Load().identity }

// Expires is when the current certificate ends.
func (c *Credentials) Expires() time.Time { return c.current.Load().pair.Leaf.NotAfter }

// PEM returns the current files, which belong together.
func (c *Credentials) PEM() (cert, key, ca []byte) {
	f := c.current.Load().files
	return []byte(f.cert), []byte(f.key), []byte(f.ca)
}

func (f files) parse() (*material, error) {
	authorities, err := parseCertificates(f.ca)
	if err != nil {
		return nil, fmt.Errorf("%s %w", caFile, err)
	}
	chain, err := parseCertificates(f.cert)
	if err != nil {
		return nil, fmt.Errorf("%s %w", certFile, err)
	}
	pair, err := tls.X509KeyPair([]byte(f.cert), []byte(f.key))
	if err != nil {
		return nil, fmt.Errorf("%s is not the key of %s: %w", keyFile, certFile, err)
	}
	pair.Leaf = chain[0]
	switch now := time.Now(); {
	case now.After(pair.Leaf.NotAfter):
		return nil, fmt.Errorf("%s expired at %s: %s", certFile, pair.Leaf.NotAfter.Format(time.RFC3339), remedy(pair.Leaf))
	case now.Before(pair.Leaf.NotBefore):
		return nil, fmt.Errorf("%s is not valid until %s: check this machine's clock",
			certFile, pair.Leaf.NotBefore.Format(time.RFC3339))
	}
	roots := poolOf(authorities)
	verified, err := verifyChain(chain, roots, x509.ExtKeyUsageClientAuth, time.Now())
	if err != nil {
		return nil, fmt.Errorf("no CA in %s vouches for %s: %w", caFile, certFile, err)
	}
	identity, err := IdentityOf(pair.Leaf)
	if err != nil {
		return nil, err
	}
	return &material{
		files: f, identity: identity, pair: pair, roots: roots,
		authority: authorityExpiry(verified), root: verified[0][len(verified[0])-1],
	}, nil
}

// remedy says what to do about a certificate that has expired.
func remedy(cert *x509.Certificate) string {
	if _, joined := Admitted(cert); joined {
		return `join again, with a token from "tappet member invite"`
	}
	return `renew it with "tappet certs issue"`
}

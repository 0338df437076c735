package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"tappet/internal/util/atomicfile"
)

const (
	authorityLifetime = 10 * 365 * 24 * time.Hour
	// clockSkew backdates certificates, so that a machine whose clock is behind accepts a new one.
	clockSkew = time.Hour
)

// Authority signs the roles' certificates.
type Authority struct {
	cert *x509.Certificate
	key  crypto.PrivateKey
	// bundle is every CA that the roles are to trust: this one and, during a rotation, another.
	bundle string
}

// NewAuthority makes a CA in dir. It never replaces one.
func NewAuthority(dir string) (*Authority, error) {
	for _, name := range []string{caKeyFile, caFile} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return nil, fmt.Errorf("%s already holds %s, and a CA is never overwritten: name another folder", dir, name)
		}
	}
	cert, key, err := sign(&x509.Certificate{
		// The suffix tells two CAs apart in a bundle.
		Subject:  pkix.Name{CommonName: "Tappet CA " + rand.Text()[:8]},
		NotAfter: time.Now().Add(authorityLifetime),
		KeyUsage: x509.KeyUsageCertSign,
		// One intermediate may stand below it.
		IsCA: true, MaxPathLen: 1,
	}, nil)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := atomicfile.Create(filepath.Join(dir, caKeyFile), []byte(key), 0o600); err != nil {
		return nil, err
	}
	if err := atomicfile.Create(filepath.Join(dir, caFile), []byte(cert), 0o644); err != nil {
		return nil, err
	}
	return LoadAuthority(dir)
}

// LoadAuthority reads the CA in dir. If its ca.pem is a bundle, the certificate that matches the key signs.
func LoadAuthority(dir string) (*Authority, error) {
	key, err := os.ReadFile(filepath.Join(dir, caKeyFile))
	if err != nil {
		return nil, fmt.Errorf(`read the CA that "tappet certs init" makes: %w`, err)
	}
	path := filepath.Join(dir, caFile)
	bundle, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the CA: %w", err)
	}
	certs, err := parseCertificates(string(bundle))
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	for _, cert := range certs {
		if pair, err := tls.X509KeyPair([]byte(encodeCertificate(cert.Raw)), key); err == nil && cert.IsCA {
			return &Authority{cert: cert, key: pair.PrivateKey, bundle: string(bundle)}, nil
		}
	}
	return nil, fmt.Errorf("%s is not the key of any CA in %s", caKeyFile, path)
}

// Expires is when the CA ends, and with it all that it has signed.
func (a *Authority) Expires() time.Time { return a.cert.NotAfter }

// sign makes a key and its certificate, both in PEM. Without an issuer, the certificate signs itself.
func sign(template *x509.Certificate, issuer *Authority) (cert, key string, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", "", fmt.Errorf("make a key: %w", err)
	}
	if issuer == nil {
		issuer = &Authority{cert: template, key: private}
	}
	if cert, err = issuer.certify(template, &private.PublicKey); err != nil {
		return "", "", err
	}
	key, err = encodeKey(private)
	return cert, key, err
}

// certify returns a certificate for a public key, in PEM.
func (a *Authority) certify(template *x509.Certificate, public crypto.PublicKey) (string, error) {
	template.NotBefore = time.Now().Add(-clockSkew)
	template.BasicConstraintsValid = true
	der, err := x509.CreateCertificate(rand.Reader, template, a.cert, public, a.key)
	if err != nil {
		return "", fmt.Errorf("sign a certificate: %w", err)
	}
	return encodeCertificate(der), nil
}

package pki

import (
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"tappet/internal/spec"
	"tappet/internal/util/atomicfile"
)

// issuerFile holds an intermediate CA with its key. It is one file, so that one rename replaces both.
const issuerFile = "issuer.pem"

// DefaultIssuerLifetime is how long an intermediate CA lasts, and DefaultMemberLifetime how long what it signs does.
const DefaultIssuerLifetime, DefaultMemberLifetime = 3 * DefaultLifetime, 30 * 24 * time.Hour

// NewIssuer writes an intermediate CA to dir, in place of any that is there, and returns when it ends.
func (a *Authority) NewIssuer(dir string, validFor time.Duration) (time.Time, error) {
	if a.cert.MaxPathLenZero {
		return time.Time{}, errors.New("this CA is from a Tappet that allowed no intermediate below it: " +
			`make another with "tappet certs init", and add its ca.pem to that of every role`)
	}
	if err := checkHasNoCAKey(dir); err != nil {
		return time.Time{}, err
	}
	expires := time.Now().Add(min(validFor, time.Until(a.Expires())))
	cert, key, err := sign(&x509.Certificate{
		Subject:  pkix.Name{CommonName: "Tappet issuer " + rand.Text()[:8]},
		NotAfter: expires,
		KeyUsage: x509.KeyUsageCertSign,
		IsCA:     true, MaxPathLenZero: true,
	}, a)
	if err != nil {
		return time.Time{}, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return time.Time{}, err
	}
	return expires, atomicfile.Write(filepath.Join(dir, issuerFile), []byte(cert+key), 0o600)
}

// ErrNoIssuer is for a control plane whose folder has no intermediate CA.
var ErrNoIssuer = errors.New(`the control plane has no intermediate CA: make one with "tappet certs intermediate"`)

// Issuer is a control plane's intermediate CA.
type Issuer struct {
	authority Authority
}

// Issuer reads the intermediate CA in the role's folder anew. The receiver may be nil.
func (c *Credentials) Issuer() (*Issuer, error) {
	if c == nil {
		return nil, errors.New("the control plane runs without --certs, so members need no certificate")
	}
	text, err := os.ReadFile(filepath.Join(c.dir, issuerFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, ErrNoIssuer
	} else if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(text, text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", issuerFile, err)
	}
	current := c.current.Load()
	_, err = verifyChain([]*x509.Certificate{pair.Leaf}, current.roots, x509.ExtKeyUsageAny, time.Now())
	if err != nil {
		return nil, fmt.Errorf("no CA in %s vouches for %s: %w", caFile, issuerFile, err)
	}
	return &Issuer{Authority{pair.Leaf, pair.PrivateKey, current.files.ca}}, nil
}

// Issued is a member's cert.pem and ca.pem.
type Issued struct {
	Cert string `json:"cert"`
	CA   string `json:"ca"`
}

// Certify signs a member's key. Admitted is when the member joined, which each renewal carries on.
func (i *Issuer) Certify(
	id spec.Identity, public crypto.PublicKey, admitted time.Time, validFor time.Duration,
) (Issued, error) {
	template, err := Request{Identity: id, ValidFor: validFor}.template(i.authority.Expires())
	if err != nil {
		return Issued{}, err
	}
	template.Subject.SerialNumber = strconv.FormatInt(admitted.UnixNano(), 10)
	cert, err := i.authority.certify(template, public)
	return Issued{cert + encodeCertificate(i.authority.cert.Raw), i.authority.bundle}, err
}

// Admitted returns when a certificate's holder joined. If it did not, that is when the certificate was made by hand.
func Admitted(cert *x509.Certificate) (at time.Time, joined bool) {
	nanoseconds, err := strconv.ParseInt(cert.Subject.SerialNumber, 10, 64)
	if err != nil {
		return cert.NotBefore.Add(clockSkew), false
	}
	return time.Unix(0, nanoseconds), true
}

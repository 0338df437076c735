package pki

import (
	"crypto/x509"
	"errors"
	"testing"
	"time"
)

func TestWhenACertificateIsDue(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Now()
	for life, warning := range map[time.Duration]time.Duration{3 * day: day, 365 * day: 30 * day} {
		cert := &x509.Certificate{NotBefore: now.Add(-clockSkew), NotAfter: now.Add(life)}
		if e := expiryOf(cert); e.Expires.Sub(e.Due) != warning {
			t.Errorf("%s: %+v", life, e)
		}
		if e := ServingExpiry(cert); e.Expires.Sub(e.Due) != warning/2 {
			t.Errorf("%s, for callers: %+v", life, e)
		}
	}
}

func TestOnlyTheCAThatVouchesCounts(t *testing.T) {
	own, other := newCA(t), newCA(t)
	template := *other.cert
	template.NotAfter = time.Now().Add(time.Minute)
	ending, _, err := sign(&template, other)
	must(t, err)
	found := filesOf(issue(t, own, edge))
	found.ca = ending + found.ca
	loaded, err := found.parse()
	must(t, err)
	if got := newCredentials("", loaded).Expiries().CA.Expires; !got.Equal(own.Expires()) {
		t.Errorf("got %s, want %s", got, own.Expires())
	}
}

func TestOnlyOurOwnExpiredCertificatesAreNamed(t *testing.T) {
	own := newCA(t)
	roots := issue(t, own, edge).current.Load().roots
	for authority, named := range map[*Authority]bool{own: true, newCA(t): false} {
		chain, err := parseCertificates(expiredFiles(t, authority, edge).cert)
		must(t, err)
		err = verifyPeer(chain, roots, x509.ExtKeyUsageClientAuth, edge.Role)
		expired, is := errors.AsType[*ExpiredError](err)
		if err == nil || is != named || is && expired.Peer.Label != edge.Label {
			t.Errorf("ours: %v: %v", named, err)
		}
	}
}

package pki

import (
	"crypto/x509"
	"strings"
	"testing"
	"time"

	"tappet/internal/spec"
)

func FuzzParseJoinToken(f *testing.F) {
	f.Add(JoinToken{strings.Repeat("A", 26), strings.Repeat("0", 64), "[::1]:7071"}.Text())
	f.Fuzz(func(t *testing.T, text string) {
		if token, err := ParseJoinToken(text); err == nil && token.Text() != strings.TrimSpace(text) {
			t.Errorf("%q came back as %q", text, token.Text())
		}
	})
}

func TestARevocationOutlastsRenewal(t *testing.T) {
	authority, err := NewAuthority(t.TempDir())
	must(t, err)
	dir := t.TempDir()
	control, err := authority.Issue(dir, Request{Identity: spec.Identity{Role: spec.RoleControl, Label: "c"}})
	must(t, err)
	_, err = authority.NewIssuer(dir, DefaultIssuerLifetime)
	must(t, err)
	issuer, err := control.Issuer()
	must(t, err)
	revokedAt := time.Now().Add(-time.Minute)
	worker := spec.Identity{Role: spec.RoleWorker, Label: "w"}
	admittedAt := func(at time.Time) []*x509.Certificate {
		dir := t.TempDir()
		must(t, JoinToken{}.Join(dir, func(text []byte) (Issued, error) {
			request, err := x509.ParseCertificateRequest(text)
			must(t, err)
			return issuer.Certify(worker, request.PublicKey, at, DefaultMemberLifetime)
		}))
		joined, err := Load(dir)
		must(t, err)
		if left := joined.Expires().Sub(joined.RenewsAt()); left < 28*24*time.Hour {
			t.Errorf("a site that is cut off may have only %s", left)
		}
		return []*x509.Certificate{joined.current.Load().pair.Leaf}
	}
	// Both are signed after the revocation, as by a control plane that had not heard of it.
	before, after := admittedAt(revokedAt.Add(-time.Hour)), admittedAt(revokedAt.Add(time.Second))
	for _, readmitted := range []bool{false, true} {
		control.SetRevoked(spec.Revocations{{Role: worker.Role, Label: worker.Label, At: revokedAt, Readmitted: readmitted}})
		if control.CheckRevoked(before) == nil || (control.CheckRevoked(after) == nil) != readmitted {
			t.Errorf("readmitted is %v: got %v and %v", readmitted, control.CheckRevoked(before), control.CheckRevoked(after))
		}
	}
}

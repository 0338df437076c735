package pki

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tappet/internal/spec"
)

var edge = spec.Identity{Role: spec.RoleWorker, Label: "edge 1/é&", Zone: "plant", Sets: []string{"gpu", "edge"}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCA(t *testing.T) *Authority {
	t.Helper()
	authority, err := NewAuthority(t.TempDir())
	must(t, err)
	return authority
}

func issue(t *testing.T, authority *Authority, id spec.Identity) *Credentials {
	t.Helper()
	issued, err := authority.Issue(t.TempDir(), Request{Identity: id})
	must(t, err)
	return issued
}

func filesOf(c *Credentials) files { return c.current.Load().files }

func expiredFiles(t *testing.T, authority *Authority, id spec.Identity) files {
	t.Helper()
	template, err := Request{Identity: id}.template(time.Now().Add(-time.Minute))
	must(t, err)
	cert, key, err := sign(template, authority)
	must(t, err)
	return files{cert, key, authority.bundle}
}

func newWatcher(c *Credentials) (*watcher, *bytes.Buffer) {
	logged := new(bytes.Buffer)
	return &watcher{credentials: c, log: slog.New(slog.NewTextHandler(logged, nil))}, logged
}

func TestCertificateCarriesItsIdentity(t *testing.T) {
	authority := newCA(t)
	loaded, err := Load(issue(t, authority, edge).dir)
	must(t, err)
	must(t, loaded.Identity().Vouches(edge))
	leaf := loaded.current.Load().pair.Leaf
	must(t, leaf.VerifyHostname(edge.ServerName()))
	if leaf.URIs[0].String() != edge.String() || leaf.VerifyHostname("localhost") == nil {
		t.Errorf("a worker's names are %v and %v", leaf.URIs, leaf.DNSNames)
	}
	if info, _ := os.Stat(filepath.Join(loaded.dir, keyFile)); info.Mode() != 0o600 {
		t.Errorf("the key has mode %v", info.Mode())
	}

	control, err := authority.Issue(t.TempDir(), Request{
		spec.Identity{Role: spec.RoleControl, Label: "c"}, []string{"a.example", "::1"}, 2 * authorityLifetime,
	})
	must(t, err)
	for _, host := range []string{"localhost", "127.0.0.1", "a.example", "::1"} {
		must(t, control.current.Load().pair.Leaf.VerifyHostname(host))
	}
	if !control.Expires().Equal(authority.Expires()) {
		t.Errorf("the certificate ends at %v, and its CA at %v", control.Expires(), authority.Expires())
	}
}

func TestBadFilesAreRefusedAtStartAndReportedOnceLater(t *testing.T) {
	authority := newCA(t)
	good, other := filesOf(issue(t, authority, edge)), filesOf(issue(t, newCA(t), edge))
	for want, bad := range map[string]files{
		"key.pem is not the key of cert.pem":       {good.cert, other.key, good.ca},
		"no CA in ca.pem vouches":                  {good.cert, good.key, other.ca},
		"cert.pem holds an incomplete certificate": {good.cert[:200], good.key, good.ca},
		"ca.pem holds an incomplete certificate":   {good.cert, good.key, good.ca + other.ca[:200]},
		"ca.pem holds no certificate":              {good.cert, good.key, ""},
		"ca.pem holds a PRIVATE KEY":               {good.cert, good.key, good.ca + good.key},
		"cert.pem expired at":                      expiredFiles(t, authority, edge),
	} {
		t.Run(want, func(t *testing.T) {
			running := issue(t, authority, edge)
			before := filesOf(running)
			must(t, bad.write(running.dir))
			if _, err := Load(running.dir); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Load: %v", err)
			}
			w, logged := newWatcher(running)
			for range 5 {
				w.reload()
			}
			if filesOf(running) != before || strings.Count(logged.String(), want) != 1 {
				t.Errorf("kept the old files: %v; logged:\n%s", filesOf(running) == before, logged)
			}
		})
	}
}

func TestAnotherIdentityIsNotTakenUp(t *testing.T) {
	authority := newCA(t)
	running := issue(t, authority, edge)
	_, err := authority.Issue(running.dir, Request{
		Identity: spec.Identity{Role: spec.RoleWorker, Label: edge.Label, Zone: "cloud"},
	})
	must(t, err)
	w, logged := newWatcher(running)
	w.reload()
	w.reload()
	if running.Identity().Zone != "plant" || !strings.Contains(logged.String(), "cloud") {
		t.Errorf("the identity is %v; logged:\n%s", running.Identity(), logged)
	}
}

func TestWatchTakesUpARenewal(t *testing.T) {
	authority := newCA(t)
	running := issue(t, authority, edge)
	renewed, err := authority.Issue(running.dir, Request{Identity: edge})
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	running.Watch(ctx, slog.New(slog.DiscardHandler), cancel)
	if cert, key, ca := running.PEM(); (files{string(cert), string(key), string(ca)}) != filesOf(renewed) {
		t.Error("the old files are still in use")
	}
}

func TestExpiryIsAnnouncedDaily(t *testing.T) {
	running := issue(t, newCA(t), edge)
	w, logged := newWatcher(running)
	for hours := -60 * 24; hours < 24; hours++ {
		w.warnOfExpiry(running.Expires().Add(time.Duration(hours) * time.Hour))
	}
	soon, past := strings.Count(logged.String(), "expires soon"), strings.Count(logged.String(), "has expired")
	if soon != 30 || past != 1 {
		t.Errorf("got %d warnings and %d errors, want 30 and 1", soon, past)
	}
}

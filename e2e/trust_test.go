package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hashicorp/consul/api"

	"tappet/internal/pki"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// clientOf returns the TLS settings of somebody who holds a certificate, and who does not check the server's.
func clientOf(t *testing.T, authority *pki.Authority, role spec.Role) *tls.Config {
	dir := t.TempDir()
	_, err := authority.Issue(dir, pki.Request{Identity: spec.Identity{Role: role, Label: "visitor"}})
	testbed.Must(t, err)
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"))
	testbed.Must(t, err)
	return &tls.Config{
		InsecureSkipVerify:   true,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil },
	}
}

func TestOnlyProxiesCanMakeOffers(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	own, foreign := s.cluster.Authority, testbed.NewCluster(t).Secured().Authority
	for _, c := range []struct {
		who                  string
		client               *tls.Config
		toWorker, controller bool
	}{
		{"a gateway", clientOf(t, own, spec.RoleGateway), true, true},
		{"a controller", clientOf(t, own, spec.RoleController), true, false},
		{"a worker", clientOf(t, own, spec.RoleWorker), false, false},
		{"a control plane", clientOf(t, own, spec.RoleControl), false, false},
		{"a gateway of another CA", clientOf(t, foreign, spec.RoleGateway), false, false},
		{"no certificate", &tls.Config{InsecureSkipVerify: true}, false, false},
		{"no TLS", nil, false, false},
	} {
		for label, want := range map[string]bool{"x": c.toWorker, "ctl-x": c.controller} {
			g := testbed.NewGateway(t, s.roles[label].Address)
			request := g.Request(t.Context(), call{Target: "f", Header: http.Header{wire.OfferHeader: {"worker=x"}}})
			g.Transport.TLSClientConfig = c.client
			if c.client != nil {
				request.URL.Scheme = "https"
			}
			// A controller has no walk by that name, and says so to those whom it lets in.
			if reply := g.Send(request); (reply.OK() || reply.Header.Get(wire.RefusedHeader) != "") != want {
				t.Errorf("%s to %s: %s", c.who, label, reply)
			}
		}
	}
}

func TestWorkerCannotClaimMoreThanItsCertificate(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	control, y := s.controls[0], s.roles["y"]
	testbed.Run(t, testbed.Command(t, "invoker", "--certs",
		y.Certs, "--sets", "secret", "--state-dir", t.TempDir())).MustFail(t, 1, "secret")

	// Consul takes anybody's word.
	project := s.project("x")
	project["policy.yaml"] = "- secret:\n    - workers: [{set: secret}]\n  followup: fail\n" + only("default", "x")
	control.Apply(project)
	registered, _, err := s.consul.Client.Agent().Service("tappet-worker-y-"+y.Address, nil)
	testbed.Must(t, err)
	registered.Meta["sets"] = "secret"
	testbed.Must(t, s.consul.Client.Agent().ServiceRegister(&api.AgentServiceRegistration{
		ID:      registered.ID,
		Name:    registered.Service,
		Address: registered.Address,
		Port:    registered.Port,
		Meta:    registered.Meta,
	}))
	testbed.Await(t, "the claim to be seen", func() bool { return slices.Contains(control.Member("y").Sets, "secret") })
	control.AwaitHealthy(siteMembers...)
	s.gateways[1].MustFailWith(call{Target: "f", Tag: "secret"}, wire.NoWorker)

	outsiders := testbed.NewCluster(t, "--control", control.Address).Secured()
	outsiders.Worker(spec.Profile{Label: "outsider"}).AwaitLine(0, "certificate")
}

// Every role moves to another CA, by the steps in the manual, and then must connect anew.
func TestRotationNeedsNoRestart(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	roles := []*testbed.Role{
		s.controls[0].Role,
		s.controls[1].Role,
		s.gateways[0].Role,
		s.gateways[1].Role,
		s.roles["x"],
		s.roles["y"],
		s.roles["ctl-x"],
		s.roles["ctl-y"],
	}
	newDir := t.TempDir()
	next, err := pki.NewAuthority(newDir)
	testbed.Must(t, err)
	read := func(dir string) string {
		text, err := os.ReadFile(filepath.Join(dir, "ca.pem"))
		testbed.Must(t, err)
		return string(text)
	}
	newOnly := read(newDir)
	both := read(roles[0].Certs) + newOnly
	forEach := func(change func(*testbed.Role)) {
		seen := make([]int, len(roles))
		for i, role := range roles {
			seen[i] = len(role.Lines())
			change(role)
		}
		for i, role := range roles {
			role.AwaitLine(seen[i], "loaded new certificates")
		}
	}
	testbed.MustAllSucceed(t, s.underLoad(func(more func()) {
		forEach(func(r *testbed.Role) { files{"ca.pem": both}.WriteTo(t, r.Certs) })
		files{"ca.pem": both}.WriteTo(t, newDir)
		trustingBoth, err := pki.LoadAuthority(newDir)
		testbed.Must(t, err)
		forEach(func(r *testbed.Role) {
			held, err := pki.Load(r.Certs)
			testbed.Must(t, err)
			_, err = trustingBoth.Issue(r.Certs, pki.Request{Identity: held.Identity()})
			testbed.Must(t, err)
		})
		forEach(func(r *testbed.Role) { files{"ca.pem": newOnly}.WriteTo(t, r.Certs) })
	}))

	// These know only the new CA, and they meet every older role.
	s.cluster.Authority = next
	s.cluster.Worker(spec.Profile{Label: "late"})
	late := s.cluster.Gateway("late-gateway", "")
	for _, control := range s.controls {
		control.Restart()
	}
	s.controls[0].AwaitHealthy(append(siteMembers, "late", "late-gateway")...)
	project := s.project("x")
	project["policy.yaml"] = only("default", "late") + only("old", "x")
	s.controls[0].Apply(project)
	s.gateways[0].MustRunOn("f", "", "late")
	late.MustRunOn("f", "old", "x")
}

func TestAdminTokenAndLoopback(t *testing.T) {
	t.Parallel()
	token := filepath.Join(files{"token": "open sesame\n"}.Dir(t), "token")
	control := testbed.NewCluster(t).Control("control", "--token-file", token)
	control.Tappet("status").MustFail(t, 1, "token is missing or wrong")
	control.Tappet("status", "--token-file", filepath.Join(files{"token": "open"}.Dir(t), "token")).MustFail(t,
		1, "token is missing or wrong")
	control.Tappet("status", "--token-file", token).Must(t)
	for _, args := range [][]string{
		{"control", "--listen", "0.0.0.0:0"}, {
			"control", "--listen", "127.0.0.1:0", "--admin", "0.0.0.0:0", "--token-file", token,
		},
		{"invoker", "--listen", ":0"}, {
			"proxy", "--role", "controller", "--listen", "[::]:0",
		}, {"proxy", "--listen", "0.0.0.0:0"},
	} {
		t.Run(fmt.Sprint(args[:3]), func(t *testing.T) {
			testbed.Run(t, testbed.Command(t, append(args, "--state-dir", t.TempDir())...)).MustFail(t, 1, "--insecure")
		})
	}
}

package teams

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/types/known/emptypb"

	"tappet/internal/pki"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

// machine is a member that has only a join token.
type machine struct {
	*testbed.Process
	certs, address string
}

func (s *site) invite(args ...string) string {
	return strings.TrimSpace(s.admin.must(append([]string{"member", "invite"}, args...)...))
}

func (s *site) joinArgs(program, certs, address, token string) []string {
	return []string{program, "--certs", certs, "--listen", address, "--join", token, "--state-dir", s.TempDir()}
}

func (s *site) join(program, token string, args ...string) machine {
	m := machine{certs: filepath.Join(s.TempDir(), "certs"), address: testbed.FreeAddress(s)}
	m.Process = testbed.Start(s, testbed.Command(s, append(s.joinArgs(program, m.certs, m.address, token), args...)...))
	return m
}

func (s *site) mustNotJoin(token, why string) {
	s.Helper()
	args := s.joinArgs("invoker", s.TempDir(), testbed.FreeAddress(s), token)
	testbed.Run(s, testbed.Command(s, args...)).MustFail(s, 1, why)
}

func (s *site) addIssuer() {
	_, err := s.cluster.Authority.NewIssuer(s.control.Certs, time.Hour)
	testbed.Must(s, err)
}

func (m machine) renewals() (n int) {
	for _, line := range m.Lines() {
		n += strings.Count(line, "loaded new certificates")
	}
	return n
}

func TestAWorkerJoinsRenewsAndIsRevoked(t *testing.T) {
	t.Parallel()
	withConsul := []string{"--consul", consultest.Start(t).Address}
	s := newSite(t, testbed.NewCluster(t, withConsul...).Secured(), "--member-lifetime", "12s")
	asWorker := []string{"--role", "worker", "--label", "new", "--zone", "a", "--sets", "a,gpu"}
	s.admin.run(append([]string{"member", "invite"}, asWorker...)...).MustFail(t, 1, "tappet certs intermediate")
	s.addIssuer()
	s.admin.apply(mainProject("f: "+function(t, "tag: a"), "")).Must(t)
	token := s.invite(asWorker...)
	worker := s.join("invoker", token, withConsul...)
	forGateway := s.invite("--role", "gateway", "--label", "door")
	s.mustNotJoin(forGateway, "is for a gateway")
	gateway := s.join("proxy", forGateway)
	s.control.AwaitHealthy("new", "door")
	if m := s.control.Member("new"); m.Zone != "a" || !slices.Equal(m.Sets, []string{"a", "gpu"}) {
		t.Fatalf("it joined as %+v", m)
	}
	s.mustNotJoin(token, "has been used")
	s.mustNotJoin(strings.Replace(token, token[12:20], "AAAAAAAA", 1), "is wrong")
	s.mustNotJoin(strings.Replace(token, token[40:48], "00000000", 1), "not under the CA")

	t.Log("both outlive their first certificate, and three renewals")
	first, err := pki.Load(worker.certs)
	testbed.Must(t, err)
	door := testbed.NewGateway(t, gateway.address)
	load := door.StartLoad(call{Target: "f?sleep=10ms"}, call{Target: "f?sleep=300ms"}, call{Target: "f?sleep=10ms"})
	testbed.Await(t, "three renewals", func() bool {
		return min(worker.renewals(), gateway.renewals()) >= 3 && time.Now().After(first.Expires())
	})
	// New connections show the certificates that are in use now.
	s.control.Restart()
	s.control.AwaitLine(0, "ready: ")
	s.control.AwaitHealthy("new", "door")
	testbed.Await(t, "a call on it", func() bool { return door.MustCall("f", "").Worker == "new" })

	t.Log("once revoked it gets no call, although Consul still lists it")
	s.admin.must("member", "revoke", "new")
	for range 50 {
		door.MustRunOn("f", "", "a")
	}
	testbed.MustAllSucceed(t, load.Stop())
	worker.AwaitLine(0, "has been revoked")
	s.admin.run("audit").MustFail(t, 1, "it gave no record")

	t.Log("a new token lets the label in again, but not the old key")
	worker.Kill()
	stolen, err := pki.Load(worker.certs)
	testbed.Must(t, err)
	s.join("invoker", s.invite(asWorker...), withConsul...)
	s.control.AwaitHealthy("new")
	testbed.Await(t, "a call on it", func() bool { return door.MustCall("f", "").Worker == "new" })
	if _, err := link.AskToRenew(t.Context(), s.control.Address, stolen); err == nil {
		t.Error("the revoked certificate was renewed")
	}
}

func TestARevokedGatewayReachesNoWorker(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t).Secured())
	s.cluster.Controller("hub", "a")
	stolen := s.cluster.Gateway("stolen", "lobby")
	s.control.AwaitHealthy("hub", "stolen")
	project := mainProject("f: "+function(t, ""), "")
	project["policy.yaml"] += "- relayed:\n    - controller: hub\n      workers: [a]\n  followup: fail\n"
	s.admin.apply(project).Must(t)
	if reply := stolen.MustCall("f", "relayed"); reply.Controller != "hub" {
		t.Fatal(reply)
	}
	stolen.MustCall("f", "b")
	load := s.gateway.StartLoad(call{Target: "f", Tag: "relayed"}, call{Target: "f?sleep=50ms", Tag: "b"})
	s.admin.must("member", "revoke", "stolen")
	stolen.AwaitLine(0, "has been revoked")
	for _, tag := range []string{"relayed", "b"} {
		testbed.Await(t, "its calls to fail", func() bool { return stolen.Do(call{Target: "f", Tag: tag}).Worker == "" })
	}
	testbed.MustAllSucceed(t, load.Stop())

	t.Log("a worker remembers it with no control plane")
	s.control.Kill()
	s.workers["b"].Restart()
	testbed.Await(t, "the worker to be back", func() bool { return s.gateway.Do(call{Target: "f", Tag: "b"}).OK() })
	own, err := pki.Load(stolen.Certs)
	testbed.Must(t, err)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: own.ClientTLS(spec.RoleWorker)}}
	if reply, err := client.Get("https://" + s.workers["b"].Address); err == nil {
		_ = reply.Body.Close()
		t.Errorf("the worker answered %s", reply.Status)
	}
}

func TestAMachineWithNoCertificateCanOnlyJoin(t *testing.T) {
	t.Parallel()
	s := &site{T: t, cluster: testbed.NewCluster(t).Secured()}
	s.control = s.addControl("control")
	s.admin = user{t, s.control.AdminAddress, startToken}
	s.addIssuer()
	token, err := pki.ParseJoinToken(s.invite("--role", "worker", "--label", "w"))
	testbed.Must(t, err)
	conn, err := grpc.NewClient(s.control.Address, grpc.WithTransportCredentials(credentials.NewTLS(token.ClientTLS())))
	testbed.Must(t, err)
	defer conn.Close()
	for _, method := range []string{
		link.Join.Path(), link.Renew.Path(), link.Code.Path(), "/tappet.v1.Ask/Stream",
		"/envoy.service.discovery.v3.AggregatedDiscoveryService/DeltaAggregatedResources",
		"/envoy.service.accesslog.v3.AccessLogService/StreamAccessLogs",
	} {
		stream, err := conn.NewStream(t.Context(), &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, method)
		if err == nil {
			err = stream.RecvMsg(new(emptypb.Empty))
		}
		testbed.MustHave(t, method+": "+err.Error(), "it showed no certificate")
	}
	s.admin.must("member", "revoke", "w")
	s.mustNotJoin(token.Text(), "has expired or been revoked")
}

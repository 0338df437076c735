package pki

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	"tappet/internal/spec"

	"google.golang.org/grpc/credentials"
)

func connect(t *testing.T, asServer, asClient func(net.Conn) error) error {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	defer client.Close()
	server, err := listener.Accept()
	must(t, err)
	defer server.Close()
	served := make(chan error)
	go func() { served <- asServer(server) }()
	return errors.Join(asClient(client), <-served)
}

func handshake(t *testing.T, server, client *tls.Config) error {
	t.Helper()
	return connect(t,
		func(conn net.Conn) error { return tls.Server(conn, server).Handshake() },
		func(conn net.Conn) error { return tls.Client(conn, client).Handshake() })
}

func TestWhoMayConnect(t *testing.T) {
	authority := newCA(t)
	gatewayID := spec.Identity{Role: spec.RoleGateway, Label: "g"}
	worker, gateway := issue(t, authority, edge), issue(t, authority, gatewayID)
	anonymous, err := ClientTLSFromCA(filepath.Join(worker.dir, caFile), spec.RoleWorker)
	must(t, err)
	presenting := func(f files) *tls.Config {
		pair, err := tls.X509KeyPair([]byte(f.cert), []byte(f.key))
		must(t, err)
		config := anonymous.Clone()
		config.Certificates = []tls.Certificate{pair}
		return config
	}
	for _, test := range []struct {
		name           string
		server, client *tls.Config
		allowed        bool
	}{
		{
			"an allowed role", worker.ServerTLS(spec.RoleController, spec.RoleGateway), gateway.ClientTLS(spec.RoleWorker), true,
		},
		{"another role", worker.ServerTLS(spec.RoleController), gateway.ClientTLS(spec.RoleWorker), false},
		{"a server of another role", worker.ServerTLS(spec.RoleGateway), gateway.ClientTLS(spec.RoleControl), false},
		{"a client of our CA", worker.ServerTLS(spec.RoleGateway), presenting(filesOf(gateway)), true},
		{
			"a client of another CA", worker.ServerTLS(spec.RoleGateway), presenting(filesOf(issue(t,
				newCA(t), gatewayID))), false,
		},
		{"an expired client", worker.ServerTLS(spec.RoleGateway), presenting(expiredFiles(t, authority, gatewayID)), false},
		{"no certificate where none is asked for", worker.ServerTLS(), anonymous, true},
		{"no certificate", worker.ServerTLS(spec.RoleGateway), anonymous, false},
		{"a server of another CA", issue(t, newCA(t), edge).ServerTLS(), anonymous, false},
	} {
		for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
			test.client.MaxVersion = version
			if err := handshake(t, test.server, test.client); (err == nil) != test.allowed {
				t.Errorf("%s, %s: got %v", test.name, tls.VersionName(version), err)
			}
		}
	}
}

func TestOneConfigurationServesGRPCAndHTTP1(t *testing.T) {
	authority := newCA(t)
	server := issue(t, authority, spec.Identity{Role: spec.RoleControl, Label: "c"}).ServerTLS(spec.RoleWorker)
	client := issue(t, authority, edge).ClientTLS(spec.RoleControl)
	// gRPC's handshakes fail unless ALPN settles on h2.
	must(t, connect(t, func(conn net.Conn) error {
		_, _, err := credentials.NewTLS(server).ServerHandshake(conn)
		return err
	}, func(conn net.Conn) error {
		_, _, err := credentials.NewTLS(client).ClientHandshake(t.Context(), "127.0.0.1", conn)
		return err
	}))
	client.NextProtos = []string{"http/1.1"}
	must(t, handshake(t, server, client))
}

// This follows the steps in docs/reference/security.md.
func TestReplacingTheCABreaksNoLink(t *testing.T) {
	old, newDir := newCA(t), t.TempDir()
	fresh, err := NewAuthority(newDir)
	must(t, err)
	both := []byte(old.bundle + fresh.bundle)
	gatewayID := spec.Identity{Role: spec.RoleGateway, Label: "g"}
	worker, gateway := issue(t, old, edge), issue(t, old, gatewayID)
	server, client := worker.ServerTLS(spec.RoleGateway), gateway.ClientTLS(spec.RoleWorker)
	must(t, os.WriteFile(filepath.Join(newDir, caFile), both, 0o644))
	bundled, err := LoadAuthority(newDir)
	must(t, err)

	for _, step := range []func(*Credentials) error{
		func(c *Credentials) error { return os.WriteFile(filepath.Join(c.dir, caFile), both, 0o644) },
		func(c *Credentials) error {
			_, err := bundled.Issue(c.dir, Request{Identity: c.Identity()})
			return err
		},
		func(c *Credentials) error {
			return os.WriteFile(filepath.Join(c.dir, caFile), []byte(fresh.bundle), 0o644)
		},
	} {
		for _, role := range []*Credentials{worker, gateway} {
			must(t, step(role))
			if w, _ := newWatcher(role); !w.reload() {
				t.Fatal("the new files were not taken up")
			}
			must(t, handshake(t, server, client))
		}
	}
	old.bundle = string(both)
	if handshake(t, server, issue(t, old, gatewayID).ClientTLS(spec.RoleWorker)) == nil {
		t.Error("the old CA is still trusted")
	}
}

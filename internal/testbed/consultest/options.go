package consultest

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/hashicorp/consul/api"

	"tappet/internal/pki"
	"tappet/internal/spec"
)

// Option changes how an agent starts.
type Option func(*Agent)

// Datacenter names the agent's datacenter, which is otherwise dc1.
func Datacenter(name string) Option { return func(a *Agent) { a.Datacenter = name } }

// JoinWAN federates the agent with one of another datacenter, at its start and at each restart.
func JoinWAN(other *Agent) Option { return func(a *Agent) { a.peers = append(a.peers, other) } }

// Host serves the API at an address of this machine other than loopback.
func Host(ip string) Option { return func(a *Agent) { a.host = ip } }

// Within runs the agent by the command that enter makes of its own, such as one that enters a namespace.
func Within(enter func(*exec.Cmd) *exec.Cmd) Option { return func(a *Agent) { a.enter = enter } }

// ACLs denies everything to a request without a token. The agent's Token may do anything.
func ACLs() Option { return func(a *Agent) { a.Token = rand.Text() } }

// TLS serves HTTPS in place of HTTP, and requires the client certificate that the agent's TLS field names.
func TLS() Option {
	return func(a *Agent) {
		a.t.Helper()
		authority, err := pki.NewAuthority(filepath.Join(a.dir, "ca"))
		a.must(err)
		dir := filepath.Join(a.dir, "tls")
		_, err = authority.Issue(dir, pki.Request{Identity: spec.Identity{Role: spec.RoleControl, Label: "consul"}})
		a.must(err)
		a.TLS = api.TLSConfig{
			CAFile:   filepath.Join(dir, "ca.pem"),
			CertFile: filepath.Join(dir, "cert.pem"),
			KeyFile:  filepath.Join(dir, "key.pem"),
		}
	}
}

// NewToken returns a token with the given rules, from an agent started with ACLs.
func (a *Agent) NewToken(rules string) string {
	a.t.Helper()
	policy, _, err := a.Client.ACL().PolicyCreate(&api.ACLPolicy{Name: "policy-" + rand.Text(), Rules: rules}, nil)
	a.must(err)
	token, _, err := a.Client.ACL().TokenCreate(&api.ACLToken{Policies: []*api.ACLTokenPolicyLink{{ID: policy.ID}}}, nil)
	a.must(err)
	return token.SecretID
}

type object = map[string]any

// config uses the spellings of the agent's own version, since each version refuses keys that it does not know.
func (a *Agent) config() object {
	ports := object{
		"http":     a.ports.api,
		"server":   a.ports.server,
		"serf_lan": a.ports.lan,
		"serf_wan": a.ports.wan,
		"dns":      -1,
		"grpc":     -1,
	}
	config := object{
		"datacenter": a.Datacenter, "node_name": "node-" + a.Datacenter, "bind_addr": loopback, "client_addr": a.host,
		"ports": ports, "disable_update_check": true, "log_level": "warn", "connect": object{"enabled": false},
	}
	if a.atLeast(14) {
		ports["grpc_tls"] = -1
		config["peering"] = object{"enabled": false}
	}
	if a.Token != "" {
		management := "master"
		if a.atLeast(11) {
			management = "initial_management"
		}
		config["primary_datacenter"] = a.Datacenter
		config["acl"] = object{
			"enabled": true, "default_policy": "deny", "tokens": object{management: a.Token, "agent": a.Token},
		}
	}
	if a.TLS.CAFile != "" {
		ports["http"], ports["https"] = -1, a.ports.api
		https, verify := config, "verify_incoming_https"
		if a.atLeast(12) {
			https, verify = object{}, "verify_incoming"
			config["tls"] = object{"https": https}
		}
		https["ca_file"] = a.TLS.CAFile
		https["cert_file"] = a.TLS.CertFile
		https["key_file"] = a.TLS.KeyFile
		https[verify] = true
	}
	return config
}

// atLeast reports whether the agent is Consul 1.minor or later.
func (a *Agent) atLeast(minor int) bool {
	var hasMajor, hasMinor int
	_, err := fmt.Sscanf(a.version, "Consul v%d.%d", &hasMajor, &hasMinor)
	return err != nil || hasMajor > 1 || hasMinor >= minor
}

package consul

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/consul/api"

	"tappet/discovery"
	"tappet/discovery/consul/internal/meta"
	"tappet/discovery/consul/internal/registration"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/store/storetest"
	"tappet/internal/testbed/consultest"
)

var policyHeadings = map[spec.Role]string{
	spec.RoleControl:    "Control plane",
	spec.RoleWorker:     "Worker",
	spec.RoleController: "Controller",
	spec.RoleGateway:    "Gateway",
}

// documentedPolicy returns the role's rules, one to a line, from the manual.
func documentedPolicy(t *testing.T, role spec.Role) []string {
	page, err := os.ReadFile("../../docs/reference/consul.md")
	must(t, err)
	match := regexp.MustCompile("(?s)### " + policyHeadings[role] + "\n\n```hcl\n(.*?)\n```").FindSubmatch(page)
	if match == nil {
		t.Fatalf("the manual has no policy for a %s", role)
	}
	return strings.Split(string(match[1]), "\n")
}

// clientUnder returns a client whose token has these rules.
func clientUnder(t *testing.T, agent *consultest.Agent, rules []string, options Options) *Client {
	config := api.DefaultConfig()
	config.Token = agent.NewToken(strings.Join(rules, "\n"))
	return clientWith(t, agent, config, options)
}

func TestDocumentedPoliciesAreEnough(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t, consultest.ACLs())
	clients := map[spec.Role]*Client{}
	for _, role := range spec.Roles {
		clients[role] = clientUnder(t, agent, documentedPolicy(t, role), Options{Datacenters: []string{"*"}})
	}
	stops := map[spec.Role]func(){}
	for i, role := range []spec.Role{spec.RoleControl, spec.RoleWorker, spec.RoleController} {
		stops[role] = keepRegistered(t, clients[role], role, string(role), i+1)
	}
	for _, client := range clients {
		watchControlPlanes(t, client).await("127.0.0.1:1")
	}
	watchTopology(t, clients[spec.RoleControl], discovery.Topology{}).await("worker:2 controller:3")
	s := clients[spec.RoleControl].Store(stateAt(1, "restored"))
	for range store.Kept {
		storetest.MustCommit(t, s, "a")
	}
	storetest.MustDrain(t, s, "w")
	watchStore(t, clients[spec.RoleControl].Store(store.State{})).await("51 a [w]")
	for role, stop := range stops {
		stop()
		await(t, "", healthInConsul(agent, role))
	}
}

// canPlay makes one of each kind of request that the role depends on.
func canPlay(ctx context.Context, client *Client, role spec.Role) bool {
	watched := []spec.Role{spec.RoleControl}
	if role == spec.RoleControl {
		watched = []spec.Role{spec.RoleWorker, spec.RoleController}
		if _, err := client.Store(store.State{}).Commit(ctx, storetest.Release("a"), store.AnyVersion); err != nil {
			return false
		}
	}
	for _, other := range watched {
		if found, _, _ := client.api.Health().Service(meta.ServiceName(other), "", false, nil); len(found) == 0 {
			return false
		}
	}
	if role == spec.RoleGateway {
		return true
	}
	service, err := registration.Service(role, spec.Profile{Label: "trial"}, "127.0.0.1:9")
	return err == nil && (&registration.Heartbeat{Agent: client.api.Agent(), Service: service}).Renew(ctx) == nil
}

func TestDocumentedPoliciesAreTheLeast(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t, consultest.ACLs())
	for i, role := range []spec.Role{spec.RoleControl, spec.RoleWorker, spec.RoleController} {
		add(t, agent, role, "a", i+1)
		await(t, "passing", healthInConsul(agent, role))
	}
	for _, role := range spec.Roles {
		works := func(rules []string) bool {
			return canPlay(t.Context(), clientUnder(t, agent, rules, Options{}), role)
		}
		rules := documentedPolicy(t, role)
		if !works(rules) {
			t.Errorf("a %s cannot work under its policy", role)
		}
		for i, rule := range rules {
			weaker := slices.Clone(rules)
			weaker[i] = strings.NewReplacer(`"write"`, `"read"`, `"read"`, `"deny"`).Replace(rule)
			if works(weaker) {
				t.Errorf("a %s does not need %s", role, rule)
			}
		}
	}
}

func TestLackOfRightsIsNoWipe(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t, consultest.ACLs())
	var log logbook
	client := clientUnder(t, agent, documentedPolicy(t, spec.RoleWorker), Options{Log: log.logger()})
	fresh, restarted := watchStore(t, client.Store(store.State{})), watchStore(t, client.Store(stateAt(7, "a", "w")))
	restarted.await("7 a [w]")
	log.awaitText(t, "403")
	if len(fresh.all()) > 0 {
		t.Errorf("published %v", fresh.all())
	}

	reader := clientUnder(t, agent, []string{`key_prefix "tappet/" { policy = "read" }`}, Options{})
	err := reader.Store(store.State{}).Mark(t.Context(), func(m *store.Marks) { m.DrainedZones = []string{"z"} })
	if err == nil || !strings.Contains(err.Error(), "Permission denied") {
		t.Errorf("marking with the right to read: %v", err)
	}
}

// This test sets environment variables, so it cannot run in parallel.
func TestTLSAndTokenFileComeFromTheEnvironment(t *testing.T) {
	agent := consultest.Start(t, consultest.TLS(), consultest.ACLs())
	tokenFile := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(tokenFile, []byte(agent.Token+"\n"), 0o600))
	for _, variable := range [][2]string{
		{api.HTTPCAFile, agent.TLS.CAFile}, {api.HTTPTokenFileEnvName, tokenFile}, {api.HTTPClientCert, agent.TLS.CertFile},
	} {
		if _, err := storeOf(t, agent, store.State{}).History(t.Context()); err == nil {
			t.Errorf("Consul answered without %s", variable[0])
		}
		t.Setenv(variable[0], variable[1])
	}
	t.Setenv(api.HTTPClientKey, agent.TLS.KeyFile)
	t.Setenv(api.HTTPAddrEnvName, agent.Address)
	client, err := New(Options{})
	must(t, err)
	keepRegistered(t, client, spec.RoleWorker, "w", 1)
	watchTopology(t, client, discovery.Topology{}).await("w:1")
}

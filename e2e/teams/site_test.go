// Package teams tests several teams on one system: projects, tokens, secrets, keys, joining and the audit.
package teams

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

type (
	call  = testbed.Call
	files = testbed.Files
)

const script = `
- a:
    - workers: [set: a]
      strategy: random
  followup: fail
- b:
    - workers: [set: b]
  followup: fail
- both: [{workers: [set: ], strategy: random}]
- default: [{workers: [set: b]}]
`

// site has the workers a and b, each in a zone and a set of its name.
type site struct {
	*testing.T
	cluster *testbed.Cluster
	control *testbed.ControlRole
	gateway *testbed.GatewayRole
	workers map[string]*testbed.Role
	admin   user
}

const startToken = "the-token-that-it-starts-with"

func newSite(t *testing.T, cluster *testbed.Cluster, controlArgs ...string) *site {
	s := &site{T: t, cluster: cluster, workers: map[string]*testbed.Role{}}
	s.control = s.addControl("control", controlArgs...)
	s.admin = user{t, s.control.AdminAddress, startToken}
	s.gateway = cluster.Gateway("gateway", "")
	for _, label := range []string{"a", "b"} {
		s.workers[label] = cluster.Worker(spec.Profile{Label: label, Zone: label, Sets: []string{label}})
	}
	s.control.AwaitHealthy("gateway", "a", "b")
	return s
}

func (s *site) addControl(label string, args ...string) *testbed.ControlRole {
	tokenFile := filepath.Join(files{"token": startToken}.Dir(s), "token")
	control := s.cluster.Control(label, append(args, "--token-file", tokenFile)...)
	control.Client = admin.NewClient(control.AdminAddress, startToken, nil)
	return control
}

// user runs commands with a token.
type user struct {
	t              *testing.T
	address, token string
}

func (u user) at(control *testbed.ControlRole) user {
	u.address = control.AdminAddress
	return u
}

func (u user) run(args ...string) testbed.Result {
	u.t.Helper()
	return u.pipe("", args...)
}

func (u user) pipe(input string, args ...string) testbed.Result {
	u.t.Helper()
	cmd := testbed.Command(u.t, append(args, "--admin", u.address)...)
	cmd.Env = append(cmd.Env, admin.TokenVariable+"="+u.token)
	cmd.Stdin = strings.NewReader(input)
	return testbed.Run(u.t, cmd)
}

func (u user) must(args ...string) string {
	u.t.Helper()
	return u.run(args...).Must(u.t)
}

func (u user) apply(project files, args ...string) testbed.Result {
	u.t.Helper()
	return u.run(append([]string{"apply", project.Dir(u.t), "--timeout", "1m"}, args...)...)
}

func (u user) newUser(name string, args ...string) user {
	u.t.Helper()
	u.token = strings.TrimSpace(u.must(append([]string{"token", "create", name}, args...)...))
	return u
}

// function is a definition with more keys.
func function(t testing.TB, keys string) string {
	return fmt.Sprintf("{command: [%q], %s}", testbed.Build(t, "e2e/teams/testdata/function"), keys)
}

func mainProject(functions, more string) files {
	return files{"tappet.yaml": "version: 1\nfunctions: {" + functions + "}\n" + more, "policy.yaml": script}
}

func teamProject(name, functions string) files {
	return files{"tappet.yaml": "version: 1\nproject: " + name + "\nfunctions: {" + functions + "}\n"}
}

const twoTeams = "projects: {red: {tags: [a], commands: true}, blue: {tags: [b], commands: true}}\n"

func (s *site) awaitBody(target, want string) {
	s.Helper()
	testbed.Await(s, target+" to answer "+want, func() bool { return s.gateway.Do(call{Target: target}).Body == want })
}

func newSecretsKey(t *testing.T) string {
	key := filepath.Join(t.TempDir(), "secrets.key")
	testbed.Run(t, testbed.Command(t, "secret", "keygen", key)).Must(t)
	return key
}

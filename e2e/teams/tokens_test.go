package teams

import (
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

func TestTokensAndSecretsOutlastAnOutage(t *testing.T) {
	t.Parallel()
	consul := consultest.Start(t)
	key := newSecretsKey(t)
	s := newSite(t, testbed.NewCluster(t, "--consul", consul.Address).Secured(), "--secrets-key", key)
	second := s.addControl("second", "--secrets-key", key)
	s.admin.pipe("stored-value", "secret", "set", "db").Must(t)
	s.admin.apply(mainProject("f: "+function(t, "tag: a, secrets: {s: {stored: db}}"), "")).Must(t)
	kept := s.admin.newUser("kept", "--role", "read")
	lost := s.admin.newUser("lost", "--role", "admin")
	brief := s.admin.newUser("brief", "--role", "read", "--valid-for", "1s")
	lost.at(second).must("token", "list")
	backup := filepath.Join(t.TempDir(), "backup.zip")
	s.admin.must("backup", backup)

	t.Log("a revocation reaches every control plane, and outlasts a restore")
	s.admin.must("token", "revoke", "lost")
	lost.run("status").MustFail(t, 1, "has been revoked")
	testbed.Await(t, "the second to refuse it", func() bool { return lost.at(second).run("status").Status == 1 })
	testbed.Await(t, "an expiry", func() bool { return strings.Contains(brief.run("status").Stderr, "brief expired at") })
	s.admin.must("restore", backup, "--replace")
	lost.run("status").MustFail(t, 1, "has been revoked")
	kept.at(second).run("drain", "a").MustFail(t, 1, "needs the role operate")

	t.Log("every control plane's actions are listed, with who did them")
	testbed.MustHave(t, kept.must("audit", "--actions"),
		"set a secret", "stored a release", "revoked a token", `name="lost"`, "took a backup", "second", "was refused")

	t.Log("nothing that is stored gives a token or a secret away")
	inConsul := get(t, user{t, consul.Address, ""}, "/v1/kv/tappet/marks?raw")
	testbed.MustHave(t, inConsul, `"kept"`)
	for _, text := range []string{
		inConsul, s.admin.must("status", "--json"),
		testbed.OnDisk(t, s.control.StateDir), testbed.OnDisk(t, s.workers["a"].StateDir), strings.Join(s.control.Lines(), "\n"),
	} {
		testbed.MustLack(t, text, kept.token, "stored-value", "c3RvcmVkLXZhbHVl", strings.TrimSpace(testbed.OnDisk(t, key)))
	}

	t.Log("a worker restarts with no control plane")
	consul.Kill()
	second.Kill()
	s.control.Kill()
	s.workers["a"].Restart()
	s.awaitBody("f", "stored-value")

	t.Log("a control plane restarts with no Consul")
	s.control.Restart()
	testbed.Await(t, "the token to work", func() bool { return strings.Contains(kept.run("secret", "list").Stdout, "db") })
	lost.run("status").MustFail(t, 1, "has been revoked")
	kept.run("audit", "--actions").MustFail(t, 1, "gave no log")

	t.Log("a backup brings both to a new system")
	fresh := newSite(t, testbed.NewCluster(t), "--secrets-key", key)
	fresh.admin.must("restore", backup)
	fresh.awaitBody("f", "stored-value")
	kept.at(fresh.control).must("status")
}

func TestContexts(t *testing.T) {
	t.Parallel()
	first := (&site{T: t, cluster: testbed.NewCluster(t)}).addControl("first")
	second := (&site{T: t, cluster: testbed.NewCluster(t)}).addControl("second")
	home := t.TempDir()
	run := func(args ...string) testbed.Result {
		cmd := testbed.Command(t, args...)
		cmd.Env = append(cmd.Env, "HOME="+home, "XDG_CONFIG_HOME=")
		return testbed.Run(t, cmd)
	}
	tokenFile := filepath.Join(files{"token": startToken}.Dir(t), "token")
	run("context", "add", "one", "--admin", first.AdminAddress, "--token-file", tokenFile).Must(t)
	run("context", "add", "two", "--admin", second.AdminAddress, "--token-file", tokenFile).Must(t)
	run("context", "add", "bad", "--admin", "no address").MustFail(t, 2, "HOST:PORT")
	run("context", "use", "onr").MustFail(t, 1, `"one"`)
	run("context", "use", "one").Must(t)
	testbed.MustHave(t, run("status", "--json").Must(t), `"label": "first"`)
	testbed.MustHave(t, run("status", "--json", "--context", "two").Must(t), `"label": "second"`)
	// The context's token would have been accepted there.
	run("status", "--admin", second.AdminAddress).MustFail(t, 1, "the token is missing or wrong")
	testbed.MustLack(t, run("context", "list", "--json").Must(t), startToken)
	run("context", "remove", "two").Must(t)
	run("status", "--context", "two").MustFail(t, 1, `there is no context "two"`)
}

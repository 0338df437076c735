package teams

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

func TestTeamsShareASystem(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t, "--consul", consultest.Start(t).Address))
	second := s.addControl("second", "--secrets-key", newSecretsKey(t))
	operators := mainProject("shared: "+function(t, "env: {BUILD: operators-own}"), twoTeams)
	operators["tests.yaml"] = "{version: 1, invariants: [{name: nothing named later is in a, function: later, never_on: {zones: [a]}}]}"
	s.admin.apply(operators, "--force", "no function has the name yet").Must(t)
	red := s.admin.newUser("red-ci", "--role", "deploy", "--project", "red")
	blue := s.admin.newUser("blue-ci", "--role", "deploy", "--project", "blue").at(second)
	own := func(team, tag string, build int) files {
		return teamProject(team,
			fmt.Sprintf("%s-f: %s", team, function(t, fmt.Sprintf("tag: %s, env: {BUILD: %s%d}", tag, team, build))))
	}

	t.Log("applies at once, through two control planes, all land")
	for build := 1; build <= 3; build++ {
		var both sync.WaitGroup
		var results [2]testbed.Result
		both.Go(func() { results[0] = red.apply(own("red", "a", build)) })
		both.Go(func() { results[1] = blue.apply(own("blue", "b", build)) })
		both.Wait()
		results[0].Must(t)
		results[1].Must(t)
		testbed.MustHave(t, s.gateway.MustRunOn("red-f", "", "a").Body, fmt.Sprint("red", build))
		testbed.MustHave(t, s.gateway.MustRunOn("blue-f", "", "b").Body, fmt.Sprint("blue", build))
	}
	testbed.MustHave(t, s.gateway.MustCall("shared", "").Body, "operators-own")

	t.Log("a team sees only its own")
	version := fmt.Sprint(s.control.Status().Version)
	for _, seen := range []string{
		red.must("history"), red.must("status", "--json"), red.must("audit", "--json"),
		get(t, red, "/v1/releases/"+version), get(t, red, "/v1/calls"), get(t, red, "/v1/traffic"),
		get(t, red, "/v1/dashboard/release"), get(t, red, "/v1/dashboard/version?against=1&version="+version),
	} {
		testbed.MustHave(t, seen, "red-")
		testbed.MustLack(t, seen, "blue-f", "blue-ci", "blue3", `"shared"`+":", "operators-own")
	}
	red.must("logs", "red-f")
	for _, command := range []string{"logs", "restart"} {
		red.run(command, "blue-f").MustFail(t, 1, `the token red-ci is for the project "red"`)
	}
	for _, command := range []string{"audit", "history", "rollback"} {
		red.run(command, "--project", "blue").MustFail(t, 1, "is for the project")
	}
	unset := teamProject("red", "x: "+function(t, "tag: a, secrets: {s: {stored: none}}"))
	red.apply(unset, "--dry-run").MustFail(t, 1, "no such secret")
	testbed.MustHave(t, s.admin.must("history"), "red-ci", "blue-ci")
	testbed.MustHave(t, red.must("diff", own("red", "a", 4).Dir(t)), "red-f")
	testbed.MustHave(t, red.must("diff", own("red", "a", 3).Dir(t), "--json"), `"same": true`)

	t.Log("a team changes only its own")
	for why, project := range map[string]files{
		`is for the project "red"`:             own("blue", "b", 9),
		`this is about "main"`:                 mainProject("x: "+function(t, ""), ""),
		"one of its project's tags":            own("red", "b", 9),
		`belongs to the project "blue"`:        teamProject("red", "Blue-F: "+function(t, "tag: a")),
		`belongs to the project "main"`:        teamProject("red", "shared: "+function(t, "tag: a")),
		`trigger "t"`:                          {"tappet.yaml": "{version: 1, project: red, functions: {}, triggers: {t: {function: blue-f, schedule: '@daily'}}}"},
		`nor among its "calls"`:                teamProject("red", "c: {chain: [blue-f], tag: a}"),
		`it names "shared"`:                    teamProject("red", "c: {chain: [shared], tag: a}"),
		"the main project's invariants bind":   teamProject("red", "later: "+function(t, "tag: a")),
		"tappet secret set none --project red": teamProject("red", "x: "+function(t, "tag: a, secrets: {s: {stored: none}}")),
	} {
		red.apply(project).MustFail(t, 1, why)
	}
	forced := red.apply(teamProject("red", "later: "+function(t, "tag: a")), "--force", "please")
	forced.MustFail(t, 1, "needs the role operate")
	s.admin.apply(own("green", "a", 1)).MustFail(t, 1, `there is no project "green"`)

	t.Log("a rollback is of one project")
	red.must("rollback")
	testbed.MustHave(t, s.gateway.MustCall("red-f", "").Body, "red2")
	testbed.MustHave(t, s.gateway.MustCall("blue-f", "").Body, "blue3")
	blue.apply(own("blue", "b", 4), "--if-version", version).Must(t)
	blue.apply(own("blue", "b", 5), "--if-version", version).MustFail(t, 1, "another version is in place")

	t.Log("the main project cannot strand a team's function")
	change := func(file, old, replacement string) files {
		changed := files{}
		for name, text := range operators {
			changed[name] = text
		}
		changed[file] = strings.Replace(changed[file], old, replacement, 1)
		return changed
	}
	for _, stranding := range []files{
		change("tappet.yaml", "red: {tags: [a], commands: true}, ", ""),
		change("tappet.yaml", "[a], commands: true", "[a]"),
		change("tappet.yaml", "[a]", "[both]"),
		change("policy.yaml", "set: a", "set: nowhere"),
	} {
		s.admin.apply(stranding).MustFail(t, 1, `"red-f"`)
	}

	t.Log("with a grant, a chain may call another project's function")
	s.admin.apply(change("tappet.yaml", "[a], commands: true", "[a], commands: true, calls: [blue-f]")).Must(t)
	red.apply(teamProject("red", "red-f: "+function(t, "tag: a")+", c: {chain: [red-f, blue-f], tag: a}")).Must(t)
	testbed.MustHave(t, s.gateway.MustCall("c", "").Body, "blue4")
	blue.apply(teamProject("blue", "")).MustFail(t, 1, `function "c"`)
	s.admin.run("rollback").MustFail(t, 1, `function "c" of the project "red"`)

	t.Log("a name that one team gives up comes without its logs")
	red.apply(teamProject("red", "")).Must(t)
	s.gateway.MustFailWith(call{Target: "c"}, wire.UnknownFunction)
	blue.at(s.control).pipe("blues-secret", "secret", "set", "s").MustFail(t, 1, "there is no key for secrets")
	blue.pipe("blues-secret", "secret", "set", "s").Must(t)
	testbed.Await(t, "the first control plane to say that it lacks the key", func() bool {
		return strings.Contains(strings.Join(s.control.Status().Problems, ""), "cannot open the secret blue/s")
	})
	blue.apply(teamProject("blue", "passed: "+function(t, "tag: b"))).Must(t)
	s.gateway.MustCall("passed?say=private", "")
	testbed.Await(t, "its output", func() bool { return strings.Contains(blue.must("logs", "passed"), "private") })
	blue.apply(teamProject("blue", "")).Must(t)
	red.apply(teamProject("red", "passed: "+function(t, "tag: a"))).Must(t)
	testbed.MustLack(t, red.must("logs", "passed"), "private")
}

func get(t *testing.T, u user, path string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+u.address+path, nil)
	testbed.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+u.token)
	reply := testbed.NewGateway(t, u.address).Send(request)
	if !reply.OK() {
		t.Fatalf("%s: %s", path, reply)
	}
	return reply.Body
}

func TestATeamWorksAlone(t *testing.T) {
	t.Parallel()
	f := "f: " + function(t, `tag: "far: away", secrets: {s: {stored: db}}`)
	dir := teamProject("red", f+`, c: {chain: [f, theirs], tag: "far: away"}`).Dir(t)
	testbed.MustHave(t, testbed.Run(t, testbed.Command(t, "check", dir)).Must(t), ": ok\n")
	s := testbed.Up(t, dir)
	user{t, s.AdminAddress, ""}.pipe("local-value", "secret", "set", "db", "--project", "red").Must(t)
	testbed.Await(t, "the secret", func() bool { return s.Do(call{Target: "f"}).Body == "local-value" })
	if reply := s.Do(call{Target: "c"}); reply.OK() {
		t.Fatalf("the step of another project ran: %s", reply)
	}
	s.Save(teamProject("red", f+", g: "+function(t, "tag: near")))
	s.MustCall("g", "")
}

func TestTheExample(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "python3")
	dir := testbed.Example(t, "teams")
	s := testbed.Up(t, dir+"/operator")
	operator := user{t, s.AdminAddress, ""}
	billing := operator.newUser("billing-ci", "--role", "deploy", "--project", "billing")
	billing.pipe("key", "secret", "set", "signing-key").Must(t)
	billing.must("apply", dir+"/billing")
	reply := s.Do(call{Target: "invoice", Body: []byte("The quick brown fox jumps over the lazy dog")})
	testbed.MustHave(t, reply.Worker+" "+reply.Body,
		"office-1 signed f7bc83f430538424b13298e6aa6fb143ef4d59a14946175997479dbc2d1a3cd8")
	vision := operator.newUser("vision-ci", "--role", "deploy", "--project", "vision")
	testbed.MustHave(t, vision.must("test", dir+"/vision", "--live"), "1/1 cases pass, 2/2 invariants hold")

	t.Log("the operator's next save leaves the teams' functions")
	s.Save(files{"policy.yaml": testbed.OnDisk(t, dir+"/operator/policy.yaml") + "- spare: [{workers: [cloud-1]}]\n"})
	s.MustRunOn("invoice", "", "office-1")
	testbed.MustHave(t, operator.must("audit", "--tag", "office", "--since", "30d"), "office-1", "invoice", "complete: ")
}

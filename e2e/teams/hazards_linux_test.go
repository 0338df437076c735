package teams

import (
	"testing"

	"tappet/internal/protocol/admin"
	"tappet/internal/testbed"
)

func TestALossIsAskedAboutAtATerminal(t *testing.T) {
	t.Parallel()
	s := &site{T: t, cluster: testbed.NewCluster(t)}
	control := s.addControl("control")
	script := user{t, control.AdminAddress, startToken}
	const url = "{url: 'http://127.0.0.1:1'}"
	three, one := mainProject("a: "+url+", b: "+url+", c: "+url, ""), mainProject("a: "+url, "")
	typing := func(answer string, project files, args ...string) testbed.Result {
		window, terminal := testbed.NewTerminal(t)
		_, err := window.WriteString(answer)
		testbed.Must(t, err)
		cmd := testbed.Command(t, append([]string{"apply", project.Dir(t), "--admin", control.AdminAddress}, args...)...)
		cmd.Env = append(cmd.Env, admin.TokenVariable+"="+startToken)
		cmd.Stdin = terminal
		return testbed.Run(t, cmd)
	}
	const loss = "removes 2 of the 3 functions of the project main: b, c"
	testbed.MustLack(t, typing("", three).Stderr, "Go on?")
	declined := typing("\n", one)
	declined.MustFail(t, 1, "nothing was stored")
	testbed.MustHave(t, declined.Stderr, loss, "Go on?")
	testbed.MustHave(t, script.apply(one, "--dry-run").Stderr, loss)
	testbed.MustHave(t, typing("y\n", one).Must(t), "applied version 2")
	for _, unasked := range []func() testbed.Result{
		func() testbed.Result { return typing("", one, "--yes") },
		func() testbed.Result { return script.apply(one) },
	} {
		script.apply(three).Must(t)
		result := unasked()
		result.Must(t)
		testbed.MustHave(t, result.Stderr, loss)
	}
}

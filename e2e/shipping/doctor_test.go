package shipping

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

type finding struct{ Check, Verdict, Detail, Fix string }

// doctor is kept from this machine's own Docker socket and default ports.
func doctor(t *testing.T, env []string, args ...string) *exec.Cmd {
	cmd := testbed.Command(t, append([]string{"doctor", "--ports", testbed.FreeAddress(t)}, args...)...)
	cmd.Env = slices.Concat(cmd.Env, []string{"DOCKER_HOST=unix://" + filepath.Join(t.TempDir(), "none")}, env)
	return cmd
}

// expect runs the command, and looks for findings whose Detail has the one that is given.
func expect(t *testing.T, cmd *exec.Cmd, status int, wanted ...finding) []finding {
	t.Helper()
	cmd.Args = append(cmd.Args, "--json")
	result := testbed.Run(t, cmd)
	var report struct {
		OK     bool
		Checks []finding
	}
	err := json.Unmarshal([]byte(result.Stdout), &report)
	if err != nil || result.Status != status || report.OK != (status == 0) {
		t.Fatalf("want exit status %d, got %+v", status, result)
	}
	for _, want := range wanted {
		if !slices.ContainsFunc(report.Checks, func(f finding) bool {
			return f.Check == want.Check && f.Verdict == want.Verdict && strings.Contains(f.Detail, want.Detail) &&
				(f.Fix == "") == (f.Verdict == "ok")
		}) {
			t.Errorf("want %+v, with a fix unless it is ok, in %s", want, result.Stdout)
		}
	}
	return report.Checks
}

func found(check, verdict, detail string) finding { return finding{check, verdict, detail, ""} }

func TestDoctorOnTheMachine(t *testing.T) {
	t.Parallel()
	checks := expect(t, doctor(t, nil), 0, found("envoy", "ok", "envoy"), found("port", "ok", "is free"))
	if slices.ContainsFunc(checks, func(f finding) bool { return f.Check == "consul" || f.Check == "admin API" }) {
		t.Errorf("it checked what it was not given: %+v", checks)
	}

	empty := t.TempDir()
	bare := doctor(t, []string{"TAPPET_ENVOY=", "PATH=" + empty, "HOME=" + empty, "XDG_CACHE_HOME=" + empty},
		"--ports", strings.TrimPrefix(testbed.NewWitness(t).URL, "http://"))
	bare.Path, bare.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -n 256 && exec "$@"`, "sh"}, bare.Args...)
	expect(t, bare, 0, found("envoy", "warning", "none is installed"), found("port", "warning", "in use"),
		found("open files", "warning", "256"), found("containers", "warning", "runtime runc"),
		found("containers", "warning", "runtime docker"))

	testbed.Run(t, doctor(t, []string{"TAPPET_ENVOY=true"})).MustFail(t, 1, "fix: set TAPPET_ENVOY")
	testbed.Run(t, doctor(t, nil, "--ports", "eighty")).MustFail(t, 2, `--ports takes HOST:PORT, not "eighty"`)
}

func TestDoctorOnServices(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t, consultest.ACLs())
	tokenFile := filepath.Join(testbed.Files{"token": "secret"}.Dir(t), "token")
	control := testbed.NewCluster(t).Control("control", "--token-file", tokenFile)
	services := []string{"--consul", agent.Address, "--admin", control.AdminAddress}
	expect(t, doctor(t, []string{"CONSUL_HTTP_TOKEN=" + agent.Token, "TAPPET_TOKEN=secret"}, services...), 0,
		found("consul", "ok", "leader"), found("admin API", "ok", "version 0"))
	expect(t, doctor(t, []string{"CONSUL_HTTP_TOKEN=wrong"}, services...),
		1, found("consul", "failed", "403"), found("admin API", "failed", "token"))

	nobody := testbed.FreeAddress(t)
	expect(t, doctor(t, nil, "--consul", nobody, "--admin", nobody),
		1, found("consul", "failed", "refused"), found("admin API", "failed", "no answer"))
}

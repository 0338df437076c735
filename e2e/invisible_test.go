package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

func TestCommandsNameInvisibleCharacters(t *testing.T) {
	t.Parallel()
	dir := files{
		"tappet.yaml":   "version: 1\nfunctions: {f: {command: [./f]}}\n",
		"workload.yaml": "version: 1\nfunctions: {f: {duration: 2\u200b0ms, setup: 1s}}\ncalls: [{function: f, count: 1}]\n",
		"token":         "hunter2\u200b\n",
		"certs/key.pem": "-----BEGIN\u200bPRIVATE KEY-----\nhunter2\n",
	}.Dir(t)
	nobody := testbed.FreeAddress(t)
	for place, args := range map[string][]string{
		"<argument 3>:1:3":   {"explain", "--tag", "ed\u200bge"},
		"<argument 2>:1:6":   {"explain", "--tag\u200b", "edge"},
		"workload.yaml:2:28": {"simulate", "chains", "."},
		"token:1:8":          {"status", "--admin", nobody, "--token-file", "token"},
		"$TAPPET_TOKEN:1:1":  {"status", "--admin", nobody},
		"certs/key.pem:1:11": {"invoker", "--certs", "certs", "--control", nobody, "--state-dir", filepath.Join(dir, "state")},
	} {
		cmd := testbed.Command(t, args...)
		cmd.Dir = dir
		cmd.Env = append(cmd.Env, "TAPPET_TOKEN=\u200bhunter2")
		said := testbed.Run(t, cmd).Stderr
		want := place + ": warning: found the invisible character U+200B (ZERO WIDTH SPACE)"
		if !strings.Contains(said, want) || strings.Contains(said, "hunter2") {
			t.Errorf("%+q: want %q and no secret, got\n%s", args, want, said)
		}
	}
}

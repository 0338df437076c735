package manual

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

// Each page has a network of its own, since its commands use the usual ports.
func TestCommands(t *testing.T) {
	guides, err := filepath.Glob(filepath.Join(testbed.Root(), "docs", "guides", "*.md"))
	testbed.Must(t, err)
	for _, page := range append(guides, filepath.Join(testbed.Root(), "docs", "tutorial.md"), filepath.Join(testbed.Root(), "README.md")) {
		t.Run(strings.TrimSuffix(filepath.Base(page), ".md"), func(t *testing.T) {
			t.Parallel()
			for _, program := range []string{"bash", "curl", "mosquitto", "mosquitto_pub", "openssl", "python3"} {
				testbed.Need(t, program)
			}
			programs := map[string]string{
				"bin/consul": consultest.Binary(t),
				"bin/tappet": testbed.Tappet(t),
				"tappet":     testbed.Root(),
			}
			text := read(t, page)
			if strings.Contains(text, "old/tappet") {
				programs["work/old/tappet"] = testbed.Released(t)
			}
			if testbed.Isolate(t) == nil {
				return
			}
			reader := startShell(t, programs)
			if filepath.Base(page) == "README.md" {
				reader.run("cd ~/tappet")
			}
			for _, s := range stepsOf(t, text) {
				reader.take(s)
			}
		})
	}
}

// shell is a reader's terminal, in an empty folder.
type shell struct {
	t     *testing.T
	home  string
	input io.Writer
	count int
}

func startShell(t *testing.T, links map[string]string) *shell {
	s := &shell{t: t, home: t.TempDir()}
	testbed.Must(t, os.Mkdir(filepath.Join(s.home, "work"), 0o700))
	for name, target := range links {
		testbed.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(s.home, name)), 0o700))
		testbed.Must(t, os.Symlink(target, filepath.Join(s.home, name)))
	}
	caches := strings.Fields(testbed.Run(t, exec.Command("go", "env", "GOCACHE", "GOMODCACHE")).Must(t))
	cmd := testbed.CommandOf(t, "bash")
	cmd.Dir = filepath.Join(s.home, "work")
	cmd.Env = append(cmd.Env, "HOME="+s.home, "XDG_CONFIG_HOME=", "XDG_STATE_HOME=", "XDG_CACHE_HOME=",
		"GOBIN="+t.TempDir(), "GOCACHE="+caches[0], "GOMODCACHE="+caches[1],
		"PATH="+filepath.Join(s.home, "bin")+":"+os.Getenv("PATH"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	s.input, err = cmd.StdinPipe()
	testbed.Must(t, err)
	testbed.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		if t.Failed() {
			t.Log(
				testbed.Run(t, exec.Command("find", s.home, "-name", "*.log", "-exec", "tail", "-v", "-n", "8", "{}", "+")).Stdout,
			)
		}
	})
	return s
}

// run returns the exit status, and a way to read the output, which a command in the background goes on writing.
func (s *shell) run(command string) (status string, output func() string) {
	s.count++
	path := filepath.Join(s.home, fmt.Sprint("output-", s.count))
	_, err := fmt.Fprintf(s.input, "{ %s\n} > %q 2>&1 < /dev/null; echo $? > %[2]q.status\n", command, path)
	testbed.Must(s.t, err)
	testbed.Await(s.t, command+" to end", func() bool {
		text, _ := os.ReadFile(path + ".status")
		status = strings.TrimSpace(string(text))
		return status != ""
	})
	return status, func() string { return read(s.t, path) }
}

// onlyReads matches the commands that a reader would repeat, if what they show takes a moment to come about.
var onlyReads = regexp.MustCompile(`^(tappet (status|logs|calls list|audit)|curl -s localhost:8080/calls/)`)

func (s *shell) take(step step) {
	if step.file != "" {
		_, folder := s.run("pwd")
		testbed.Files{step.file: step.content}.WriteTo(s.t, strings.TrimSpace(folder()))
		return
	}
	wantStatus := "0"
	if strings.HasSuffix(step.command, "# exits with 1") {
		wantStatus = "1"
	}
	isInBackground := strings.HasSuffix(step.command, "&") || strings.HasSuffix(step.command, "$!")
	status, output := s.run(step.command)
	for deadline := time.Now().Add(testbed.Patience); status != wantStatus || !isShown(output(), step.shown); {
		if time.Now().After(deadline) || !isInBackground && !onlyReads.MatchString(step.command) {
			s.t.Fatalf("$ %s\nexited with %s, and printed:\n%s\nThe page shows:\n%s", step.command, status, output(), step.shown)
		}
		if time.Sleep(100 * time.Millisecond); !isInBackground {
			status, output = s.run(step.command)
		}
	}
	s.t.Logf("$ %s\n%s", step.command, output())
}

package testbed

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tappet/internal/control/allocate"
	"tappet/internal/protocol/admin"
)

// System is a project under "tappet up".
type System struct {
	*Process
	*Gateway
	*Admin
	Dir string
	t   testing.TB
}

// Up runs the project in dir, and returns when it is ready.
func Up(t testing.TB, dir string, args ...string) *System {
	t.Helper()
	return up(t, Tappet(t), dir, args, nil)
}

// UpWith is Up with more variables in the environment of every role.
func UpWith(t testing.TB, dir string, env ...string) *System {
	t.Helper()
	return up(t, Tappet(t), dir, nil, env)
}

// UpWithArgs is UpWith with flags too.
func UpWithArgs(t testing.TB, dir string, args []string, env ...string) *System {
	t.Helper()
	return up(t, Tappet(t), dir, args, env)
}

// UpReleased is Up with the last release.
func UpReleased(t testing.TB, dir string, args ...string) *System {
	t.Helper()
	return up(t, Released(t), dir, args, nil)
}

func up(t testing.TB, program, dir string, args, env []string) *System {
	t.Helper()
	listen, api := FreeAddress(t), FreeAddress(t)
	cmd := CommandOf(t, program, append([]string{"up", dir, "--listen", listen, "--admin", api}, args...)...)
	cmd.Env = append(cmd.Env, env...)
	process := Start(t, cmd)
	process.AwaitLine(0, "ready: calls")
	return &System{process, NewGateway(t, listen), NewAdmin(t, api), dir, t}
}

// Save changes files, and returns when the change is served.
func (s *System) Save(files Files) {
	s.t.Helper()
	seen := len(s.Lines())
	files.WriteTo(s.t, s.Dir)
	line := s.AwaitLine(seen, "reloaded: ")
	if !strings.HasPrefix(line, "reloaded") || strings.Contains(line, "do not have it") {
		s.t.Fatal(line)
	}
}

// Admin is a control plane's admin API.
type Admin struct {
	AdminAddress string
	Client       *admin.Client
	t            testing.TB
}

// NewAdmin takes an address with no token.
func NewAdmin(t testing.TB, address string) *Admin {
	return &Admin{address, admin.NewClient(address, "", nil), t}
}

// Tappet runs a command against the API.
func (a *Admin) Tappet(args ...string) Result {
	a.t.Helper()
	return Run(a.t, Command(a.t, append(args, "--admin", a.AdminAddress)...))
}

// Status returns the status.
func (a *Admin) Status() admin.Status {
	a.t.Helper()
	status, err := a.Client.Status(context.Background())
	Must(a.t, err)
	return status
}

// Member returns the worker, controller or gateway with the label, or the zero Member.
func (a *Admin) Member(label string) admin.Member {
	a.t.Helper()
	for _, m := range a.Status().Members() {
		if m.Label == label {
			return m
		}
	}
	return admin.Member{}
}

// AwaitHealthy returns when all these members take calls by the newest generation.
func (a *Admin) AwaitHealthy(labels ...string) {
	a.t.Helper()
	Await(a.t, strings.Join(labels, ", ")+" to be healthy", func() bool {
		status, err := a.Client.Status(context.Background())
		waiting := slices.Clone(labels)
		for _, m := range status.Members() {
			if m.Healthy && m.Current && !m.Draining {
				waiting = slices.DeleteFunc(waiting, func(label string) bool { return label == m.Label })
			}
		}
		return err == nil && status.Settled && len(waiting) == 0
	})
}

// Metrics returns the text of /metrics.
func (a *Admin) Metrics() string {
	a.t.Helper()
	response, err := http.Get("http://" + a.AdminAddress + "/metrics")
	Must(a.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Must(a.t, err)
	return string(text)
}

// Metric adds up the samples of a metric that have all the labels, each written as name="value".
func (a *Admin) Metric(name string, labels ...string) (sum float64) {
	a.t.Helper()
	for line := range strings.Lines(a.Metrics()) {
		if (strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")) &&
			!slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			Must(a.t, err)
			sum += value
		}
	}
	return sum
}

// Function returns how the allocator sees a function, or the zero Function.
func (a *Admin) Function(name string) allocate.Function {
	a.t.Helper()
	for _, f := range a.Status().Functions {
		if f.Name == name {
			return f
		}
	}
	return allocate.Function{}
}

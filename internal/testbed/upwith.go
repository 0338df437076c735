package testbed

import "testing"

// UpWith is Up with more variables in the environment of every role.
func UpWith(t testing.TB, dir string, env ...string) *System {
	t.Helper()
	listen, api := FreeAddress(t), FreeAddress(t)
	cmd := Command(t, "up", dir, "--listen", listen, "--admin", api)
	cmd.Env = append(cmd.Env, env...)
	process := Start(t, cmd)
	process.AwaitLine(0, "ready: calls")
	return &System{Process: process, Gateway: NewGateway(t, listen), Admin: NewAdmin(t, api), Dir: dir, t: t}
}

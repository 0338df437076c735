package chaos

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"tappet/e2e/chaos/history"
	"tappet/internal/protocol/admin"
	"tappet/internal/testbed"
)

// apply returns when both control planes and every gateway have the script.
func (s *system) apply(script history.Script) { s.applyAs(script, script) }

// applyAs stores one script and records another, which differ only to plant a fault.
// It asks for the version before, so that a request that comes to life after a pause can store nothing.
func (s *system) applyAs(script, recorded history.Script, flags ...string) {
	dir := s.offer(script, recorded)
	before := s.version
	s.noteStored(before + 1)
	var refusal string
	defer func() {
		if s.t.Failed() && refusal != "" {
			s.t.Log("the last apply said:", refusal)
		}
	}()
	s.askUntil("the release to be stored", func(status admin.Status) bool {
		return status.Version > before
	}, func(plane string) {
		_, refusal = s.runApply(plane, dir, append(flags, "--if-version", fmt.Sprint(before))...)
	})
	s.awaitServed()
}

// applyOverAny is for when the store's version is in doubt, and no fault can hold a request back.
func (s *system) applyOverAny(script history.Script) {
	dir := s.offer(script, script)
	version, refusal := s.runApply(planes[0].Label, dir)
	if version <= s.version {
		s.t.Fatalf("an apply after version %d stored version %d: %s", s.version, version, refusal)
	}
	s.noteStored(version)
	s.awaitServed()
}

// offer returns the project's folder.
func (s *system) offer(script, recorded history.Script) string {
	s.script = script
	s.noteOffered(recorded)
	return s.project(script).Dir(s.t)
}

func (s *system) noteOffered(script history.Script) {
	s.record.write(func() {
		s.record.Releases = append(s.record.Releases, history.Release{
			Script:     script,
			Offered:    s.record.now(),
			Replaced:   map[string]history.Time{},
			Superseded: map[string]history.Time{},
		})
	})
}

func (s *system) noteStored(version int64) {
	s.version = version
	s.noteVersion(version)
}

func (s *system) noteVersion(version int64) {
	s.record.write(func() { s.record.versions = append(s.record.versions, version) })
}

// runApply runs the command itself, since its exit status is what promises that gateways have the change.
// It returns the version that it stored, if it says so, and its output if it failed.
func (s *system) runApply(plane, dir string, flags ...string) (version int64, refusal string) {
	known, answers := s.views.of(plane)
	if !answers {
		return 0, plane + " does not answer"
	}
	ca := filepath.Join(s.roles[plane].Certs, "ca.pem")
	args := []string{"apply", dir, "--json", "--timeout", "5s", "--admin", s.adminAddress(plane), "--ca", ca}
	result := testbed.Run(s.t, testbed.CommandOf(s.t, s.program, append(args, flags...)...))
	returned := s.record.now()
	var stored struct{ Version int64 }
	_ = json.Unmarshal([]byte(result.Stdout), &stored)
	if result.Status != 0 {
		return stored.Version, result.Stdout + result.Stderr
	}
	s.record.write(func() {
		releases := s.record.Releases
		for _, gateway := range known.Gateways {
			if e := s.record.open[gateway.Label]; len(releases) > 1 && gateway.Healthy && (e == nil || !e.ends()) {
				releases[len(releases)-2].Superseded[gateway.Label] = returned
			}
		}
	})
	return stored.Version, ""
}

// ends reports whether the fault ends a process, which then may not be known to be serving.
func (e *entry) ends() bool { return e.Effect == history.Kills || e.Effect == history.Withdraws }

func (s *system) awaitServed() {
	s.await("the release to be served", func() (served bool) {
		s.record.write(func() {
			releases := s.record.Releases
			served = len(releases) == 1 || len(releases[len(releases)-2].Replaced) == len(layout.Gateways)
		})
		return served
	})
}

package chaos

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"syscall"
	"time"

	"tappet/e2e/chaos/history"
	"tappet/internal/protocol/admin"
	"tappet/internal/testbed"
)

// fault is something to do and to undo. No two have one target at once.
type fault struct {
	name, target string
	effect       history.Effect
	parts        []string
	// blinds says that news may not travel until it is mended.
	blinds bool
	// alone says that no other fault may be under way.
	alone bool
	hold  time.Duration
	// strike returns what mends it, if anything does.
	strike func(*entry) (mend func())
	// back has the members to wait for afterwards.
	back []string
}

func (s *system) carryOut(f fault) {
	e := s.record.begin(f)
	defer s.record.end(e)
	mend := f.strike(e)
	s.record.write(func() { e.Struck = s.record.now() })
	time.Sleep(f.hold)
	if mend != nil {
		mend()
	}
	s.record.write(func() { e.Mended = s.record.now() })
	if f.effect == history.Cuts {
		// TCP has backed off meanwhile, and a stream may yet be given up.
		time.Sleep(min(f.hold, 4*time.Second))
	}
	if len(f.back) > 0 {
		s.awaitBack(f.back...)
	}
}

// process finds the one to signal. A proxy's own is its supervisor.
type process func(s *system, label string) int

func own(s *system, label string) int     { return s.roles[label].Pid() }
func envoyOf(s *system, label string) int { return testbed.EnvoyOf(s.t, own(s, label)) }

func (s *system) signal(pid int, signal syscall.Signal) { testbed.Must(s.t, syscall.Kill(pid, signal)) }

// kill returns when the process's children have ended too.
// They outlive it by a moment, and hold its port and its calls meanwhile.
func (s *system) kill(e *entry, pid int) {
	doomed := append(testbed.Descendants(pid), pid)
	s.record.write(func() { e.From = s.record.now() })
	s.signal(pid, syscall.SIGKILL)
	testbed.Await(s.t, "the end of "+e.target, func() bool { return !slices.ContainsFunc(doomed, testbed.Alive) })
}

func (s *system) freeze(pid int) (thaw func()) {
	testbed.Freeze(s.t, pid)
	return func() { s.signal(pid, syscall.SIGCONT) }
}

func (s *system) cut(host string) (mend func()) {
	s.hosts[host].SetCut(true)
	return func() { s.hosts[host].SetCut(false) }
}

func (s *system) restart(label string) {
	if e := s.record.openOn(label); e != nil {
		s.record.write(func() { e.Restarted = s.record.now() })
	}
	s.past.replace(s.roles[label])
	s.roles[label].AwaitLine(0, "ready: ")
}

// askUntil asks the control planes in turn until one of them shows the result, as an operator would while some fail.
func (s *system) askUntil(what string, done func(admin.Status) bool, ask func(plane string)) {
	var asked time.Time
	turn := rand.IntN(len(planes))
	s.await(what, func() bool {
		if slices.ContainsFunc(s.views.current(), done) {
			return true
		}
		if time.Since(asked) > time.Second {
			turn++
			ask(planes[turn%len(planes)].Label)
			asked = time.Now()
		}
		return false
	})
}

func (s *system) drain(e *entry, kind admin.Kind) (undrain func()) {
	mark := func(drained bool) {
		s.askUntil("the mark of "+e.target, func(status admin.Status) bool {
			marked := slices.Concat(status.Marks.DrainedWorkers, status.Marks.DrainedControllers, status.Marks.DrainedZones)
			return s.views.agree(func(other admin.Status) bool {
				return reflect.DeepEqual(other.Marks, status.Marks)
			}) && slices.Contains(marked, e.target) == drained
		}, func(plane string) {
			_, _ = s.admins[plane].Drain(s.t.Context(), admin.Drain{Kind: kind, Name: e.target, Drained: drained})
		})
	}
	mark(true)
	// This is what "tappet drain" waits for.
	confirmed := history.Never
	for began := time.Now(); time.Since(began) < time.Second && confirmed == history.Never; time.Sleep(50 * time.Millisecond) {
		if s.views.agree(func(status admin.Status) bool {
			return !slices.ContainsFunc(e.Parts, func(label string) bool {
				m := member(status, label)
				return !m.Drained || !m.Idle
			})
		}) {
			confirmed = s.record.now()
		}
	}
	return func() {
		s.record.write(func() { e.Barred = history.Span{From: confirmed, To: s.record.now()} })
		mark(false)
	}
}

package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"tappet/e2e/chaos/history"
	"tappet/internal/protocol/admin"
)

// kind draws one fault. It must not look at the system's state, or a seed would not repeat.
type kind func(*system, *rand.Rand) fault

// group is the roles of one sort.
type group struct {
	name   string
	labels []string
}

var (
	controlPlanes = group{"control plane", regulars(planes)}
	gateways      = group{"gateway", regulars(layout.Gateways)}
	controllers   = group{"controller", regulars(layout.Controllers)}
	workers       = group{"invoker", regulars(layout.Workers)}
)

var kinds = []kind{
	onConsul("kill", func(s *system) func() { s.consul.Kill(); return s.consul.Restart }),
	onConsul("stop", func(s *system) func() { s.consul.Leave(); return s.consul.Restart }),
	onConsul("pause", func(s *system) func() { return s.freeze(s.consul.Pid()) }),
	onConsul("cut off", func(s *system) func() { return s.cut("consul") }),
	controlPlanes.kill(),
	controlPlanes.stop(),
	controlPlanes.pause("", history.Stalls, own),
	controlPlanes.cut(),
	restartPlane("with no state", (*system).wipe),
	restartPlane("from a backup", (*system).restore),
	gateways.kill(),
	gateways.stop(),
	gateways.pause("'s supervisor", history.Stalls, own),
	gateways.cut(),
	gateways.killEnvoy(),
	gateways.pause("'s Envoy", history.Freezes, envoyOf),
	controllers.kill(),
	controllers.stop(),
	controllers.pause("'s supervisor", history.Stalls, own),
	controllers.cut(),
	controllers.killEnvoy(),
	controllers.pause("'s Envoy", history.Freezes, envoyOf),
	controllers.freeze("'s Envoy", envoyOf),
	workers.kill(),
	workers.stop(),
	workers.pause("", history.Freezes, own),
	workers.freeze("", own),
	workers.cut(),
	controllers.drain(admin.KindController),
	workers.drain(admin.KindWorker),
	drainZone,
	cutZone,
	killInstance("command"),
	killInstance(idempotent),
	killInstance("container"),
	pauseInstance,
	visit,
	changeScript,
	changeScript,
	renameTag,
	deploy(admin.Finish),
	deploy(admin.Abort),
	flood,
}

// rareKinds hold up every other fault, and so come only in one deck of rareEvery.
var rareKinds = []kind{
	loseStore("lose every state", (*system).wipe, false),
	loseStore("restore every state", (*system).restore, true),
}

const rareEvery = 5

func onConsul(verb string, strike func(*system) func()) kind {
	return func(s *system, random *rand.Rand) fault {
		return fault{
			name:   verb + " Consul",
			target: "consul",
			blinds: true,
			hold:   s.pace.hold(random),
			strike: func(*entry) func() { return strike(s) },
		}
	}
}

func (g group) mortal() group {
	return group{
		g.name, slices.DeleteFunc(slices.Clone(g.labels), func(label string) bool {
			return slices.Contains(survivors, label)
		}),
	}
}

func (g group) kind(name string, effect history.Effect, strike func(s *system, e *entry) func()) kind {
	return func(s *system, random *rand.Rand) fault {
		label := pick(random, g.labels...)
		f := fault{
			name: name, target: label, effect: effect, parts: []string{label}, hold: s.pace.hold(random), back: []string{label},
		}
		f.strike = func(e *entry) func() { return strike(s, e) }
		if effect == history.Cuts {
			f.parts = []string{history.Link(label)}
		}
		if g.name == controlPlanes.name {
			f.effect, f.blinds, f.back = history.Harmless, true, nil
		}
		return f
	}
}

func (g group) kill() kind {
	return g.mortal().kind("kill "+g.name, history.Kills, func(s *system, e *entry) func() {
		s.kill(e, own(s, e.target))
		return func() { s.restart(e.target) }
	})
}

func (g group) killEnvoy() kind {
	return g.mortal().kind("kill "+g.name+"'s Envoy", history.Kills, func(s *system, e *entry) func() {
		s.kill(e, envoyOf(s, e.target))
		s.record.write(func() { e.Restarted = e.From })
		return func() { s.awaitListening(e.target) }
	})
}

func (g group) stop() kind {
	return g.mortal().kind("stop "+g.name, history.Withdraws, func(s *system, e *entry) func() {
		s.roles[e.target].Terminate()
		return func() { s.restart(e.target) }
	})
}

func (g group) pause(whose string, effect history.Effect, find process) kind {
	return g.kind("pause "+g.name+whose, effect, func(s *system, e *entry) func() {
		return s.freeze(find(s, e.target))
	})
}

// freeze is a long pause.
func (g group) freeze(whose string, find process) kind {
	return func(s *system, random *rand.Rand) fault {
		f := g.pause(whose, history.Freezes, find)(s, random)
		f.name = "freeze " + g.name + whose
		f.hold = freezeHold(random)
		return f
	}
}

func (g group) cut() kind {
	return g.kind("cut off "+g.name, history.Cuts, func(s *system, e *entry) func() { return s.cut(e.target) })
}

func (g group) drain(as admin.Kind) kind {
	return g.kind("drain "+g.name, history.Withdraws, func(s *system, e *entry) func() { return s.drain(e, as) })
}

func within(zone string, members ...[]history.Member) []string {
	return regulars(slices.DeleteFunc(slices.Concat(members...), func(m history.Member) bool { return m.Zone != zone }))
}

func drainZone(s *system, random *rand.Rand) fault {
	zone := pick(random, zones...)
	members := within(zone, layout.Controllers, layout.Workers)
	return fault{
		name:   "drain zone",
		target: zone,
		effect: history.Withdraws,
		parts:  members,
		hold:   s.pace.hold(random),
		back:   members,
		strike: func(e *entry) func() { return s.drain(e, admin.KindZone) },
	}
}

func cutZone(s *system, random *rand.Rand) fault {
	zone := pick(random, zones...)
	return fault{
		name:   "cut off zone",
		target: zone,
		effect: history.Cuts,
		parts:  []string{history.Link(zone)},
		blinds: true,
		hold:   s.pace.hold(random),
		back:   within(zone, layout.Gateways, layout.Controllers, layout.Workers),
		strike: func(*entry) func() { return s.cut(zone) },
	}
}

func killInstance(function string) kind {
	return func(s *system, random *rand.Rand) fault {
		worker := pick(random, natives...)
		return fault{
			name:   "kill instance (" + function + ")",
			target: worker,
			effect: history.Kills,
			parts:  []string{history.Instance(worker, function)},
			strike: func(e *entry) func() {
				s.kill(e, s.instance(worker, function))
				return func() { s.instance(worker, function) }
			},
		}
	}
}

func pauseInstance(s *system, random *rand.Rand) fault {
	worker, function := pick(random, natives...), pick(random, functions...)
	return fault{
		name:   "pause instance",
		target: worker,
		parts:  []string{history.Instance(worker, function)},
		hold:   s.pace.hold(random),
		strike: func(*entry) func() { return s.freeze(s.instance(worker, function)) },
	}
}

func visit(s *system, random *rand.Rand) fault {
	return fault{
		name:   "join and leave",
		target: visitor,
		parts:  []string{visitor},
		hold:   2*time.Second + s.pace.hold(random),
		strike: func(*entry) func() {
			s.restart(visitor)
			return s.roles[visitor].Terminate
		},
	}
}

// changeScript makes sure that some calls are waiting meanwhile.
func changeScript(s *system, random *rand.Rand) fault {
	script := randomScript(random)
	return fault{name: "change script", target: "script", strike: func(*entry) func() {
		stop := s.startStreams(stream{tag: crowded, callers: 3, work: lasting(time.Second, 2*time.Second)})
		s.apply(renamed(script, s.script[vault].Name))
		return stop
	}}
}

// renameTag makes sure that some chains are under way.
func renameTag(s *system, random *rand.Rand) fault {
	name := fmt.Sprint(vault, "-", random.Uint32())
	return fault{name: "rename tag", target: "script", strike: func(*entry) func() {
		stop := s.startStreams(stream{tag: vault, callers: 2, work: lasting(time.Second, 2*time.Second)})
		s.apply(renamed(s.script, name))
		return stop
	}}
}

// flood gives the small workers more calls than they can start within the wait.
func flood(s *system, random *rand.Rand) fault {
	return fault{name: "flood", target: "flood", hold: s.pace.hold(random), strike: func(*entry) func() {
		return s.startStreams(stream{tag: crowded, callers: 20, work: lasting(time.Second, time.Second)})
	}}
}

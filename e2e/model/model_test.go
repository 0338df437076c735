// Package model compares the running system with the reference interpreter.
package model

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/internal/testbed"
	"tappet/policy"
)

var (
	modelSeed   = flag.Uint64("seed", 1, "the model test's seed")
	modelWorlds = flag.Int("worlds", 6, "how many topologies the model test tries")
)

const (
	scriptsPerWorld = 12
	statesPerScript = 6
	callsPerState   = 30
	// Each call takes one of a worker's four parts of memory, when it counts for its controller's share.
	callMemory   = 128 << 20
	workerMemory = 4 * callMemory
)

// TestModel holds real Envoys and invokers to the reference interpreter, over random topologies, scripts and loads.
func TestModel(t *testing.T) {
	testbed.Envoy(t)
	tallies := make([]tally, *modelWorlds)
	// This runs once every world has ended.
	t.Cleanup(func() {
		var total tally
		for _, one := range tallies {
			total.add(one)
		}
		t.Logf("%+v", total)
		if total.Calls <= 10000 || min(total.TurnedAway, total.Displaced, total.StoodIn, total.ShareBound) == 0 {
			t.Error("the run is too small to show much")
		}
	})
	for n := range *modelWorlds {
		t.Run(fmt.Sprint("world ", n), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(*modelSeed, uint64(n)))
			w := startWorld(t, random, []int{0, 3, 2, 4}[n%4], &tallies[n])
			for round := range scriptsPerWorld {
				w.apply(randomScript(random))
				for state := range statesPerScript {
					if state == statesPerScript/2 && round >= scriptsPerWorld/2 && round%2 == 0 {
						w.killOne()
					}
					w.fillAndCall()
				}
			}
		})
	}
}

// tally counts calls: all, those that had to fail, those moved by load or a death,
// those whose way a dead controller changed, and those for which a controller's share mattered.
type tally struct{ Calls, TurnedAway, Displaced, StoodIn, ShareBound int }

func (t *tally) add(other tally) {
	t.Calls += other.Calls
	t.TurnedAway += other.TurnedAway
	t.Displaced += other.Displaced
	t.StoodIn += other.StoodIn
	t.ShareBound += other.ShareBound
}

// world is a running system, and what the test knows of its state.
type world struct {
	t       *testing.T
	random  *rand.Rand
	tally   *tally
	witness *testbed.Witness
	control *testbed.ControlRole
	gateway *testbed.GatewayRole

	gatewayZone string
	workers     []spec.Profile
	controllers []policy.Controller
	roles       []*testbed.Role
	metrics     map[string]*testbed.Admin
	dead        map[string]bool

	script string
	plans  map[string]policy.Plan
	tags   []string
	// held lists the controller of each call that a worker is running.
	held map[string][]string
}

func startWorld(t *testing.T, random *rand.Rand, controllers int, total *tally) *world {
	cluster := testbed.NewCluster(t)
	w := &world{
		t:           t,
		random:      random,
		tally:       total,
		witness:     testbed.NewWitness(t),
		metrics:     map[string]*testbed.Admin{},
		dead:        map[string]bool{},
		gatewayZone: pick(random, "", "x", "y"),
	}
	w.witness.HandleFunc("/fill", func(reply http.ResponseWriter, r *http.Request) {
		reply.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	w.control = cluster.Control("control")
	w.gateway = cluster.Gateway("gateway", w.gatewayZone)
	for i := range controllers {
		c := policy.Controller{Label: fmt.Sprint("c", i), Zone: pick(random, "x", "x", "y", "y", "z", "")}
		w.controllers, w.roles = append(w.controllers, c), append(w.roles, cluster.Controller(c.Label, c.Zone))
	}
	for i := range 7 {
		profile := spec.Profile{
			Label:        fmt.Sprint("w", i),
			Zone:         pick(random, "x", "x", "y", "y", "z", ""),
			Weight:       pick(random, 1, 1, 2, 7, 100),
			Sets:         slices.DeleteFunc([]string{"s0", "s1", "s2"}, func(string) bool { return random.IntN(2) == 0 }),
			Slots:        1 + random.IntN(3),
			Memory:       workerMemory,
			Distribution: pick(random, "", "", "", "", "isolated", "min_memory", "default", "shared"),
		}
		w.metrics[profile.Label] = testbed.NewAdmin(t, testbed.FreeAddress(t))
		w.workers = append(w.workers, profile)
		w.roles = append(w.roles, cluster.Worker(profile, "--metrics", w.metrics[profile.Label].AdminAddress))
	}
	w.control.AwaitHealthy(append(w.labels(), "gateway")...)
	return w
}

func (w *world) labels() (labels []string) {
	for _, role := range w.roles {
		labels = append(labels, role.Label)
	}
	return labels
}

func (w *world) apply(text string) {
	w.script = text
	content := spec.Content{
		Script: []policy.File{
			{Name: "policy.yaml", Text: text},
		},
		Settings:  spec.DefaultSettings(),
		Functions: map[string]spec.Function{},
	}
	content.Settings.Wait = 0
	content.Settings.Distribution = pick(w.random, "shared", "shared", "isolated", "min_memory", "default")
	for i := range 8 {
		function := spec.DefaultFunction()
		function.URL = w.witness.URL
		if i%2 == 0 {
			function.Sticky.Query = "key"
		}
		content.Functions[fmt.Sprint("f", i)] = function
	}
	entry, err := w.control.Client.Apply(w.t.Context(), admin.Apply{Content: content})
	testbed.Must(w.t, err)
	_, err = w.control.Client.AwaitVersion(w.t.Context(), entry.Version, testbed.Patience)
	testbed.Must(w.t, err)

	script, _ := policy.Parse(content.Script...)
	topology := policy.Topology{Controllers: w.controllers}
	for _, profile := range w.workers {
		topology.Workers = append(topology.Workers, topologies.WorkerForScript(profile, content.Settings))
	}
	w.tags, w.plans = script.Tags(), map[string]policy.Plan{}
	for _, tag := range w.tags {
		w.plans[tag] = script.Plan(tag, &topology, w.gatewayZone)
	}
}

// killOne takes a controller if there is one to spare, and else a worker. Calls follow at once, before discovery knows.
func (w *world) killOne() {
	living := slices.DeleteFunc(slices.Clone(w.roles), func(r *testbed.Role) bool { return w.dead[r.Label] })
	victim := living[len(living)-1]
	if controllers := slices.IndexFunc(living, func(r *testbed.Role) bool { return r.Label[0] == 'w' }); controllers > 1 {
		victim = living[w.random.IntN(controllers)]
	}
	victim.KillAndAwaitClosed()
	w.dead[victim.Label] = true
}

func (w *world) fillAndCall() {
	w.held = map[string][]string{}
	ctx, hangUp := context.WithCancel(w.t.Context())
	for range w.random.IntN(14) {
		c := w.randomCall("/fill")
		request := w.gateway.Request(ctx, c)
		response, err := w.gateway.Transport.RoundTrip(request)
		testbed.Must(w.t, err)
		defer response.Body.Close()
		h := response.Header
		reply := testbed.Reply{
			ID: request.Header.Get(testbed.IDHeader), Status: response.StatusCode,
			Worker: h.Get(wire.WorkerHeader), Controller: h.Get(wire.ControllerHeader), Code: h.Get(wire.ErrorHeader),
		}
		w.check(c, reply)
		if reply.OK() {
			w.held[reply.Worker] = append(w.held[reply.Worker], reply.Controller)
		}
	}
	for range callsPerState {
		c := w.randomCall("")
		w.check(c, w.gateway.Do(c))
	}
	hangUp()
	for label := range w.held {
		testbed.Await(w.t, label+" to be empty", func() bool { return w.metrics[label].Metric("tappet_running_calls") == 0 })
	}
}

func (w *world) randomCall(path string) testbed.Call {
	target := fmt.Sprintf("f%d%s?key=%d", w.random.IntN(8), path, w.random.IntN(1000))
	return testbed.Call{Target: target, Tag: pick(w.random, w.tags...)}
}

// accepts is the model of an invoker.
func (w *world) accepts(o policy.Offer) bool {
	worker := w.workers[slices.IndexFunc(w.workers, func(p spec.Profile) bool { return p.Label == o.Worker })]
	running := len(w.held[o.Worker])
	return !w.dead[o.Worker] && running < worker.Slots && (o.Rule.MaxConcurrent == 0 || running < o.Rule.MaxConcurrent) &&
		w.withinShare(o)
}

func (w *world) withinShare(o policy.Offer) bool {
	own := len(slices.DeleteFunc(slices.Clone(w.held[o.Worker]), func(c string) bool { return c != o.Controller }))
	return own == 0 || !o.Share.OneCall && (own+1)*callMemory*o.Share.MemoryParts <= workerMemory
}

func (w *world) check(c testbed.Call, reply testbed.Reply) {
	w.t.Helper()
	plan := w.plans[c.Tag]
	want := plan.Candidates(policy.State{Accepts: w.accepts, Down: w.dead})
	ranAsWanted := slices.ContainsFunc(want, func(o policy.Offer) bool {
		return o.Worker == reply.Worker && o.Controller == reply.Controller
	})
	runs := w.witness.Runs(reply.ID)
	served := reply.OK() && ranAsWanted && slices.Equal(runs, []string{reply.Worker})
	if turnedAway := len(want) == 0 && reply.Code == wire.NoWorker.Code && len(runs) == 0; !served && !turnedAway {
		w.t.Fatalf(
			"tag %q: %s\nran on %v, want one of %+v\nheld %v, dead %v, gateway in %q\nworkers %+v\ncontrollers %+v\n%s",
			c.Tag,
			reply,
			runs,
			want,
			w.held,
			w.dead,
			w.gatewayZone,
			w.workers,
			w.controllers,
			w.script,
		)
	}
	differs := func(state policy.State) int {
		if fmt.Sprint(plan.Candidates(state)) != fmt.Sprint(want) {
			return 1
		}
		return 0
	}
	w.tally.Calls++
	if len(want) == 0 {
		w.tally.TurnedAway++
		return
	}
	w.tally.Displaced += differs(policy.State{Accepts: func(policy.Offer) bool { return true }})
	w.tally.StoodIn += differs(policy.State{Accepts: w.accepts})
	w.tally.ShareBound += differs(policy.State{
		Down: w.dead, Accepts: func(o policy.Offer) bool { o.Share = policy.Share{}; return w.accepts(o) },
	})
}

package invoker

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/util/ports"
)

func TestAcceptedCall(t *testing.T) {
	w := startWorker(t, nil)
	reply := w.dial().mustServe(testCall{
		target: "f", size: 5, offer: Offer{Controller: "c"}, header: map[string]string{wire.RequestIDHeader: "id"},
	})
	for name, want := range map[string]string{wire.WorkerHeader: "w", wire.ZoneHeader: "z", wire.ControllerHeader: "c"} {
		if got := reply.header.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if events := w.Journal(JournalQuery{Call: "id", Last: 10}).Events; len(events) != 1 || events[0].Outcome != "ok" {
		t.Errorf("the journal has %+v", events)
	}
}

func TestRefusals(t *testing.T) {
	oneSlot := func(queue int, wait time.Duration) func(*Profile, *Catalog) {
		return func(profile *Profile, catalog *Catalog) {
			profile.Slots = 1
			catalog.Queue = queue
			catalog.Wait = wait
		}
	}
	for want, test := range map[Reason]struct {
		change func(*Profile, *Catalog)
		// busy has a call from the controller "c" running meanwhile.
		busy, draining bool
		call           testCall
	}{
		wire.BadOffer:   {call: testCall{offer: Offer{Worker: "another"}}},
		wire.NoFunction: {call: testCall{target: "g"}},
		wire.WrongKind:  {call: testCall{header: map[string]string{wire.AsyncHeader: "openfaas"}}},
		wire.NoAffinity: {call: testCall{offer: Offer{Affinity: []string{"absent"}}}},
		wire.OverLatency: {
			call: testCall{offer: Offer{MaxLatency: 5}}, change: changeF(func(f *Function) { f.Cost = "10" }),
		},
		wire.NotWarm:         {call: testCall{offer: Offer{Want: wire.WantIdle}}, change: missingCommand},
		wire.StartFailed:     {change: missingCommand},
		wire.Draining:        {draining: true},
		wire.OverConcurrency: {busy: true, call: testCall{offer: Offer{MaxConcurrent: 1}}},
		wire.OverShare:       {busy: true, call: testCall{offer: Offer{Controller: "c", OneCall: true}}},
		wire.NoSlot:          {busy: true, change: oneSlot(1, time.Hour)},
		wire.QueueFull:       {busy: true, change: oneSlot(0, time.Hour), call: testCall{offer: Offer{MayWait: true}}},
		wire.WaitedOut:       {busy: true, change: oneSlot(1, time.Millisecond), call: testCall{offer: Offer{MayWait: true}}},
		wire.NoMemory:        {busy: true, change: roomForOne(Process{Memory: 100})},
		wire.NoCPU:           {busy: true, change: roomForOne(Process{CPU: 1})},
		wire.NoInstance: {busy: true, change: changeF(func(f *Function) {
			f.Concurrency = 1
			f.Max = 1
		})},
	} {
		t.Run(string(want), func(t *testing.T) {
			w := startWorker(t, test.change)
			w.SetDraining(test.draining)
			var started int64
			if test.busy {
				defer w.hold(testCall{offer: Offer{Controller: "c"}})()
				started++
			}
			if test.call.target == "" {
				test.call.target = "f"
			}
			// The second refusal shows that the first left the connection usable, although the body was of no use.
			test.call.size = 2 << 20
			conn := w.dial()
			conn.mustRefuse(test.call, want)
			conn.mustRefuse(test.call, want)
			w.mustHaveStarted(started)
		})
	}
}

// roomForOne leaves the worker room for one instance, which takes one call at a time.
func roomForOne(process Process) func(*Profile, *Catalog) {
	process.Concurrency = 1
	return func(profile *Profile, catalog *Catalog) {
		profile.Memory = process.Memory
		profile.CPU = process.CPU
		changeF(func(f *Function) { f.Process = process })(profile, catalog)
	}
}

var missingCommand = changeF(func(f *Function) { f.Runtime = Runtime{Command: []string{"./missing"}} })

func TestUnreachableFunctionIsRefused(t *testing.T) {
	// A reserved port that nothing listens on.
	port, err := ports.Reserve()
	must(t, err)
	defer port.Release()
	w := startWorker(t, changeF(func(f *Function) { f.URL = fmt.Sprint("http://127.0.0.1:", port.Port) }))
	w.dial().mustRefuse(testCall{target: "f"}, wire.Unreachable)
}

func TestRefusalsOfAPlatform(t *testing.T) {
	// This OpenWhisk is healthy, throttles every call, and gives no figure for its load, which then counts as full.
	openWhisk := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer openWhisk.Close()
	key := filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(key, []byte("user:password"), 0o600))
	w := startWorker(t, func(profile *Profile, catalog *Catalog) {
		profile.Platform = &Platform{
			Kind: "openwhisk", URL: openWhisk.URL, Load: openWhisk.URL, Credentials: Credentials{File: key},
		}
		changeF(func(f *Function) { f.OnPlatforms = true })(profile, catalog)
	})
	conn := w.dial()
	conn.mustRefuse(testCall{target: "f", offer: Offer{CapacityUsed: 99}}, wire.OverCapacity)
	conn.mustRefuse(testCall{target: "f"}, wire.PlatformRefused)
}

func TestCallThatMayHaveRunIsNotRefused(t *testing.T) {
	w := startWorker(t, nil)
	conn := w.dial()
	// This leaves a kept connection to the function, on which http.Transport would repeat a request.
	conn.mustServe(testCall{target: "f"})
	if reply := conn.do(testCall{target: "f/die"}); reply.refused != "" ||
		reply.header.Get(wire.ErrorHeader) != wire.FunctionFailed.Code {
		t.Errorf("a lost call got %+v", reply)
	}
	reply := conn.do(testCall{target: "f/fail"})
	if reply.refused != "" || reply.status != http.StatusInternalServerError {
		t.Errorf("a failed call got %+v", reply)
	}
	w.mustHaveStarted(3)
}

func TestIdempotentCallRunsOnceOnEachWorker(t *testing.T) {
	w := startWorker(t, changeF(func(f *Function) { f.Idempotent = true }))
	conn := w.dial()
	ran := conn.mustRefuse(testCall{target: "f/fail"}, wire.Failed).header.Get(wire.RanHeader)
	conn.mustRefuse(testCall{target: "f/fail", header: map[string]string{wire.RanHeader: ran}}, wire.AlreadyRan)
	w.mustHaveStarted(1)
}

func TestFailingFunctionIsEjected(t *testing.T) {
	w := startWorker(t, changeF(func(f *Function) { f.EjectAfter = 1 }))
	conn := w.dial()
	conn.do(testCall{target: "f/fail"})
	conn.mustRefuse(testCall{target: "f"}, wire.Ejected)
	w.mustHaveStarted(1)
}

func TestShutdownRefusesOnIdleConnections(t *testing.T) {
	w := startWorker(t, nil)
	conn := w.dial()
	conn.mustServe(testCall{target: "f"})
	go func() { _ = w.server.Shutdown(t.Context()) }()
	if reply := conn.receive(); reply.refused != wire.Draining {
		t.Errorf("the idle connection got %+v", reply)
	}
}

package dashboard

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

const smallScript = `
- near: [{workers: [a]}, {workers: [b]}]
  followup: fail
- only-a: [{workers: [a]}]
  followup: fail
- only-c: [{workers: [c]}]
  followup: fail
- default: [{workers: [b]}]
`

func upSmall(t *testing.T) (*testbed.System, *testbed.Witness) {
	witness := testbed.NewWitness(t)
	// A chain's steps carry one call's number.
	witness.AllowRepeats = true
	witness.HandleFunc("/broken/",
		func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	return testbed.Up(t, testbed.Files{"policy.yaml": smallScript, "tappet.yaml": fmt.Sprintf(`
version: 1
wait: 4s
workers: {a: {slots: 1}, b: {slots: 64}, c: {}}
functions:
  good: {url: %[1]q}
  step: {url: %[1]q}
  broken: {url: "%[1]s/broken"}
  stranded: {url: %[1]q, tag: only-c}
  whole: {chain: [step, step]}
  halting: {chain: [step, broken]}
`, witness.URL)}.Dir(t)), witness
}

// seen is one call as its caller saw it.
type seen struct {
	testbed.Reply
	function, tag string
	ended         time.Time
	took          time.Duration
}

// callers call at a steady pace, and keep their own record.
type callers struct {
	mu   sync.Mutex
	seen []seen
}

func startCallers(t *testing.T, gateway *testbed.Gateway, calls ...testbed.Call) *callers {
	c := &callers{}
	var all sync.WaitGroup
	t.Cleanup(all.Wait)
	for _, call := range calls {
		all.Go(func() {
			for pace := time.Tick(200 * time.Millisecond); t.Context().Err() == nil; <-pace {
				began := time.Now()
				reply := gateway.Do(call)
				function, _, _ := strings.Cut(call.Target, "?")
				c.mu.Lock()
				c.seen = append(c.seen, seen{reply, function, call.Tag, time.Now(), time.Since(began)})
				c.mu.Unlock()
			}
		})
	}
	return c
}

func (c *callers) lately(counts func(seen) bool) []seen {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(
		slices.Clone(c.seen),
		func(s seen) bool { return time.Since(s.ended) > journal.Window || !counts(s) },
	)
}

func (c *callers) rate(counts func(seen) bool) func() float64 {
	return func() float64 { return float64(len(c.lately(counts))) / journal.Window.Seconds() }
}

func (c *callers) milliseconds(function string, percentile int) func() float64 {
	return func() float64 {
		calls := c.lately(func(s seen) bool { return s.function == function })
		slices.SortFunc(calls, func(a, b seen) int { return int(a.took - b.took) })
		return 1000 * calls[(len(calls)-1)*percentile/100].took.Seconds()
	}
}

// awaitFigure allows a tenth, which covers the page's rounding, its bands of time, and the way to the gateway.
func (p *page) awaitFigure(selector string, want func() float64) {
	p.t.Helper()
	p.await(selector+" to be what the callers saw", func() bool {
		number, unit, _ := strings.Cut(strings.ReplaceAll(strings.Join(p.texts(selector), " "), "/", " /"), " ")
		got, err := strconv.ParseFloat(strings.ReplaceAll(number, ",", ""), 64)
		if unit == "s" {
			got *= 1000
		}
		return err == nil && math.Abs(got-want()) <= want()/10
	})
}

func TestRatesAreWhatCallersSaw(t *testing.T) {
	system, witness := upSmall(t)
	system.Tappet("drain", "c").Must(t)
	witness.Hold(system.Gateway, "good", "only-a")
	c := startCallers(t, system.Gateway,
		testbed.Call{Target: "good?sleep=150ms", Tag: "near"}, testbed.Call{Target: "stranded"},
		testbed.Call{Target: "whole?sleep=80ms"}, testbed.Call{Target: "halting"})
	p := open(t, system.AdminAddress, "")
	time.Sleep(journal.Window)
	to := func(function string) func(seen) bool { return func(s seen) bool { return s.function == function } }
	failed := func(s seen) bool { return !s.OK() }

	p.awaitFigure("[data-stat=Calls] strong", c.rate(func(seen) bool { return true }))
	p.awaitFigure("[data-stat=Errors] strong", c.rate(failed))
	p.awaitFigure(
		"[data-stat='Refused offers'] strong",
		c.rate(func(s seen) bool { return s.tag == "near" && s.Worker == "b" }),
	)
	p.awaitFigure("[data-tag=only-c] .rate.failing", c.rate(to("stranded")))
	p.awaitTexts("[data-stat=Workers] dd", "2of 31 drained")
	p.awaitTexts("[data-stat=Tags] dd", "3of 41 failing")
	p.awaitTexts("[data-node='worker a'] .slots", "1/1")
	p.click("[data-tag=near]")
	for _, figure := range []string{"[data-tag=near]", ".gateway", "[data-node='worker b']", ".choices li:nth-child(2)"} {
		p.awaitFigure(figure+" .rate", c.rate(to("good")))
	}
	p.keepPicture("map")

	p.show("projects")
	p.awaitFigure("[data-project=main] .calls", c.rate(func(seen) bool { return true }))
	p.awaitFigure("[data-project=main] .errors", c.rate(failed))

	p.show("functions")
	for _, function := range []string{"good", "stranded", "whole", "halting"} {
		row := "[data-function=" + function + "] "
		p.awaitFigure(row+".calls", c.rate(to(function)))
		p.awaitFigure(row+".errors", c.rate(func(s seen) bool { return s.function == function && failed(s) }))
	}
	for _, function := range []string{"good", "whole"} {
		p.awaitFigure("[data-function="+function+"] .median", c.milliseconds(function, 50))
		p.awaitFigure("[data-function="+function+"] .slow", c.milliseconds(function, 95))
	}
	p.keepPicture("functions")
}

func withID(id, target, tag string) testbed.Call {
	return testbed.Call{Target: target, Tag: tag, Header: http.Header{"X-Request-Id": {id}}}
}

// awaitCalls opens the calls with an id, and waits for their results, newest first.
func (p *page) awaitCalls(id string, results ...string) {
	p.t.Helper()
	p.show("calls?id=" + id)
	p.awaitTexts("[data-call="+id+"] .result", results...)
}

func TestCallsAreWhatCallersSaw(t *testing.T) {
	t.Parallel()
	system, witness := upSmall(t)
	p := open(t, system.AdminAddress, "")
	start := func(call testbed.Call) (hangUp func()) {
		ctx, cancel := context.WithCancel(t.Context())
		go system.Send(system.Request(ctx, call))
		return cancel
	}

	hangUpRunning := start(withID("long", "good?hold", "only-a"))
	p.awaitCalls("long", "running")
	// Once a call has waited for the worker a, the gateway skips it for a while. So these go first.
	system.Do(withID("twice", "good", "near"))
	system.Do(withID("twice", "broken/", "near"))
	p.awaitCalls("twice", "500", "200 ok")
	p.awaitTexts(".trail", "aslotsb", "aslotsb")

	hangUpWaiting := start(withID("behind", "good", "only-a"))
	p.awaitCalls("behind", "waiting")
	hangUpWaiting()
	p.awaitCalls("behind", "caller hung up")

	began, took := time.Now(), make(chan time.Duration, 1)
	go func() {
		system.Do(withID("in-vain", "good", "only-a"))
		took <- time.Since(began)
	}()
	p.show("map")
	p.awaitTexts("[data-stat=Waiting] strong", "1")
	waited := <-took
	p.awaitCalls("in-vain", "503 no_worker")
	p.awaitFigure("[data-call] .figure", func() float64 { return 1000 * waited.Seconds() })

	p.show("calls")
	p.click(".under-way")
	p.awaitTexts("[data-call] .result", "running")
	hangUpRunning()
	p.awaitCalls("long", "caller hung up")
	witness.Release()
	testbed.Await(t, "the worker a to get calls again", func() bool {
		return system.Do(testbed.Call{Target: "good", Tag: "near"}).Worker == "a"
	})

	chain := system.Do(withID("chain", "halting", ""))
	p.awaitCalls("chain", fmt.Sprint(chain.Status, " ", chain.Code))
	p.awaitTexts("[data-call] th", "halting")
	system.MustFailWith(withID("typo", "good", "naer"), wire.UnknownTag)
	p.awaitCalls("typo", "400 unknown_tag")
	p.awaitText("[data-call]", "naer")

	system.Tappet("drain", "a").Must(t)
	system.Do(withID("spilled", "good", "near"))
	system.Do(withID("failed", "good", "only-a"))
	const why = "skipped the worker a: it was drained"
	if told := system.Tappet("invoke", "good", "--tag", "near", "-v").Stderr; !strings.Contains(told, why) {
		t.Error(told)
	}
	system.Tappet("undrain", "a").Must(t)
	system.Do(withID("back", "good", "near"))
	for id, trail := range map[string]string{"spilled": "adrainedb", "failed": "adrained", "back": "a"} {
		p.show("calls?id=" + id)
		p.awaitTexts("[data-call="+id+"] .trail", trail)
	}

	p.show("calls")
	p.click("[data-call=spilled] .disclose")
	p.awaitTexts(".pause", "Resume")
	p.keepPicture("calls")
	shared := run(p, chromedp.Evaluate[string]("location.hash"))
	p.click("nav a[href^='#map']")
	p.click("nav a[href^='#calls']")
	p.awaitTexts(".pause", "Pause")
	p.show(shared[1:])
	p.awaitTexts(".detail code", "spilled")
}

func TestACallSaysThatItSkippedAFullWorker(t *testing.T) {
	t.Parallel()
	system, witness := upSmall(t)
	p := open(t, system.AdminAddress, "")
	witness.Hold(system.Gateway, "good", "only-a")
	defer witness.Release()
	// While calls wait for the worker a, those of another tag get no offer to it.
	startCallers(t, system.Gateway, testbed.Call{Target: "good", Tag: "only-a"})
	testbed.Await(t, "a call to skip the worker a", func() bool {
		told := system.Tappet("invoke", "good", "--tag", "near", "-v").Stderr
		skipped := strings.Contains(told, "skipped the worker a: it was recently full")
		if skipped && strings.Contains(told, "refused: slots") {
			t.Fatal("a worker that refused the call is also listed as skipped:", told)
		}
		return skipped
	})
	p.show("calls")
	p.await("the page to say so", func() bool { return slices.Contains(p.texts(".trail"), "arecently fullb") })
}

func TestADrawingUndoesNoClick(t *testing.T) {
	t.Parallel()
	system, _ := upSmall(t)
	p := open(t, system.AdminAddress, "")
	p.awaitAny(".worker")
	// Any input makes the page draw, here before it has heard of the new address.
	p.holds(`location.hash = 'functions', document.querySelector('.filter').dispatchEvent(new Event('input'))`)
	p.awaitAny("[data-function]")
}

func TestVersionsOutlastNoRestart(t *testing.T) {
	t.Parallel()
	system, _ := upSmall(t)
	system.Save(
		testbed.Files{
			"policy.yaml": strings.Replace(smallScript, "only-c: [{workers: [c]}]", "only-c: [{workers: [c, b]}]", 1),
		},
	)
	p := open(t, system.AdminAddress, "net::ERR_")
	p.show("versions")
	p.awaitTexts(".changes p", "tag only-c: gains worker b")
	p.awaitTexts(".line:is(.bad, .good)", "-- only-c: [{workers: [c]}]", "+- only-c: [{workers: [c, b]}]")
	p.awaitText("[aria-label='Contents of v2']", "halting")
	p.keepPicture("versions")
	p.show("versions?version=1")
	p.awaitText("[aria-label='Contents of v1']", "[c]")

	system.Signal(syscall.SIGINT)
	testbed.Await(t, "up to end", system.Ended)
	testbed.Files{"policy.yaml": "# second run" + smallScript}.WriteTo(t, system.Dir)
	testbed.Up(t, system.Dir, "--admin", system.AdminAddress)
	p.awaitText("[aria-label='Contents of v1']", "# second run")
}

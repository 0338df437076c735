package dashboard

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

// fleet has Consul, two control planes that speak HTTPS, 200 workers in four zones, and 1,000 tags.
// The workers w1 to w4 are invokers, and the rest are direct.
type fleet struct {
	*testing.T
	cluster  *testbed.Cluster
	planes   []*testbed.ControlRole
	gateways []*testbed.GatewayRole
	invokers []*testbed.Role
	platform *testbed.Witness
}

const fleetWorkers, fleetTags = 200, 1000

func startFleet(t *testing.T) *fleet {
	f := &fleet{T: t, platform: testbed.NewWitness(t)}
	f.cluster = testbed.NewCluster(t, "--consul", consultest.Start(t).Address).Secured()
	tokenFile := filepath.Join(testbed.Files{"token": token}.Dir(t), "token")
	for i, port := range []string{"7070", "7170"} {
		// Only beyond loopback does it speak HTTPS. This network is the test's own.
		plane := f.cluster.Control(fmt.Sprint("control-", i), "--admin", "0.0.0.0:"+port, "--token-file", tokenFile)
		plane.AdminAddress = "https://127.0.0.1:" + port
		f.planes = append(f.planes, plane)
	}
	f.gateways = []*testbed.GatewayRole{f.cluster.Gateway("g0", "z0"), f.cluster.Gateway("g3", "z3")}
	for i := 1; i <= 4; i++ {
		f.invokers = append(f.invokers,
			f.cluster.Worker(spec.Profile{Label: fmt.Sprint("w", i), Zone: "z0", Sets: []string{"native"}}))
	}
	testbed.Await(t, "the members", func() bool {
		return strings.Count(f.tappet("status", "--json").Stdout, `"current": true`) == 6
	})
	return f
}

func (f *fleet) tappet(args ...string) testbed.Result {
	cmd := testbed.Command(
		f,
		append(args, "--admin", f.planes[0].AdminAddress, "--ca", filepath.Join(f.planes[0].Certs, "ca.pem"))...)
	cmd.Env = append(cmd.Env, "TAPPET_TOKEN="+token)
	return testbed.Run(f, cmd)
}

// apply confines nine late tags to the zone z3. Every other has a set in another zone too.
func (f *fleet) apply(greeting string) {
	function := testbed.Build(f, "e2e/testdata/function")
	config := fmt.Sprintf(`version: 1
wait: 1s
projects: {red: {tags: [native], commands: true}}
triggers: {tick: {function: hello, tag: t1, zone: z0, schedule: "@every 1s"}}
functions:
  hello: {platform: true}
  rolling: {command: [%q], tag: native, env: {GREETING: %s}, rollout: {min_calls: 1000, steps: [{percent: 50}]}}
workers:
`, function, greeting)
	for i := 5; i <= fleetWorkers; i++ {
		config += fmt.Sprintf(
			"  w%d: {zone: z%d, sets: [s%d], direct: true, platform: {kind: fission, url: %q, health: tcp}}\n",
			i,
			i%4,
			i%8,
			f.platform.URL,
		)
	}
	script := "- native: [{workers: [{set: native, strategy: random}]}]\n  followup: fail\n- default: [{workers: [set: s0]}]\n"
	for i := 1; i <= fleetTags-2; i++ {
		sets := []int{i % 8, (i + 1) % 8}
		if i > 900 && i%10 == 0 {
			sets = []int{3, 7}
		}
		script += fmt.Sprintf("- t%d: [{workers: [set: s%d]}, {workers: [set: s%d]}]\n  followup: fail\n",
			i, sets[0], sets[1])
	}
	f.tappet("apply", testbed.Files{"tappet.yaml": config, "policy.yaml": script}.Dir(f), "--timeout", "2m").Must(f)
}

// open trusts the second control plane's key, and no other. The commands go to the first.
func (f *fleet) open() *page {
	plane := f.planes[1]
	pair, err := tls.LoadX509KeyPair(filepath.Join(plane.Certs, "cert.pem"), filepath.Join(plane.Certs, "key.pem"))
	testbed.Must(f, err)
	pin := sha256.Sum256(pair.Leaf.RawSubjectPublicKeyInfo)
	return openAt(f.T, plane.AdminAddress+"/", "status of 40",
		chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(pin[:])))
}

func TestAFleetOverHTTPS(t *testing.T) {
	testbed.WithoutRaceDetector(t)
	testbed.Need(t, "chromium")
	consultest.Binary(t)
	if testbed.Isolate(t) == nil {
		return
	}
	f := startFleet(t)
	f.apply("old")
	p := f.open()
	p.signIn(token)
	for _, step := range []func(*page){f.listTags, f.loseZone, f.showRollout, f.showQueue, f.showProblem, f.fitPhone, f.keepToRoles} {
		step(p)
	}
}

func (f *fleet) listTags(p *page) {
	load := f.gateways[0].StartLoad(testbed.Call{Target: "hello?sleep=100ms", Tag: "t777"})
	defer load.Stop()
	p.awaitTexts("[data-stat=Workers] strong", "200")
	p.awaitTexts("[data-stat=Tags] strong", "1,000")
	p.awaitTexts(".tag:nth-child(-n+7) .name", "All tags", "t1", "t777", "default", "native", "t2", "t3")
	p.click("[data-tag=t777]")
	p.click(".choices .first .more")
	p.await("all of a choice's workers", func() bool { return len(p.texts(".choices .first .chip")) == 24 })
	p.keepPicture("map")
	p.click("[data-pager=tags] [aria-label='Next page']")
	p.awaitText("[data-pager=tags]", "51–100 of 1,000")
}

func (f *fleet) loseZone(p *page) {
	p.show("what-if")
	p.click("[aria-label='Zone z3'] .lose")
	p.awaitText(".summary", "9 would fail")
	p.awaitText(".outlook", "Calls to g3 get no answer")
	p.await("the failing tags first", func() bool { return len(p.texts(".answer:nth-child(-n+9) .pill.bad")) == 9 })
	p.await("every worker that is left to be in use", func() bool { return len(p.texts(".worker.lit")) == 151 })
	predicted := p.texts(".answer:has(.pill.bad) h3 .name")
	p.keepPicture("what-if")
	p.click("[aria-label='Zone z0'] .lose")
	p.awaitText(".summary", "1,000 would fail")
	p.click(".clear")

	f.tappet("drain", "--zone", "z3").Must(f)
	var failed []string
	for i := 1; i <= fleetTags-2; i++ {
		if tag := fmt.Sprint("t", i); !f.gateways[0].Do(testbed.Call{Target: "hello", Tag: tag}).OK() {
			failed = append(failed, tag)
		}
	}
	if !slices.Equal(predicted, failed) {
		f.Errorf("the page said that %v would fail, and %v did", predicted, failed)
	}
	p.show("map")
	p.awaitTexts("[data-stat=Workers] dd", "151of 20049 drained")
	p.awaitTexts("[data-stat=Tags] dd", "991of 1,0009 failing")
	f.tappet("undrain", "--zone", "z3").Must(f)
}

func (f *fleet) showRollout(p *page) {
	f.gateways[0].MustCall("rolling", "")
	f.apply("new")
	ran := map[bool]int{}
	for range 40 {
		ran[strings.HasSuffix(f.gateways[0].MustCall("rolling", "").Body, "new")]++
	}
	p.show("functions")
	p.awaitText("[data-rollout=rolling]", "step 1 of 1")
	p.awaitTexts("[data-rollout] .tally", fmt.Sprint(ran[true], " calls"), fmt.Sprint(ran[false], " calls"))
	p.keepPicture("rollout")
	p.show("versions")
	p.awaitText(".changes", "function rolling: changed env")
}

func (f *fleet) showQueue(p *page) {
	gateway := f.gateways[1]
	offer := func(target string, header http.Header) testbed.Reply {
		request := gateway.Request(f.Context(), testbed.Call{Header: header})
		request.URL.Path = wire.AsyncPrefix + target
		return gateway.Send(request)
	}
	for range 3 {
		offer("hello", http.Header{"X-Tapp-Delay": {"1h"}})
	}
	id := offer("rolling/exit", nil).Header.Get(wire.CallIDHeader)
	testbed.Await(f, "the call to fail",
		func() bool { return strings.Contains(f.tappet("calls", "show", id).Stdout, "function_failed") })
	p.show("queues")
	p.awaitTexts("[data-queue=g3] .queued", "3")
	p.awaitText("[data-trigger=tick]", "next at")
	p.awaitTexts("[data-ended] code", id)
	p.keepPicture("queues")
}

func (f *fleet) showProblem(p *page) {
	f.invokers[3].Kill()
	p.show("problems")
	p.awaitText("[data-problem=down]", "w4")
	p.keepPicture("problems")
}

func (f *fleet) fitPhone(p *page) {
	p.do(chromedp.EmulateViewport(390, 1500))
	for _, view := range strings.Fields("map what-if functions calls queues projects versions invariants problems") {
		p.show(view)
		p.awaitRefresh()
		p.mustFit("phone-" + view)
	}
	p.do(chromedp.EmulateViewport(1440, 800))
}

func (f *fleet) keepToRoles(p *page) {
	team := fmt.Sprintf(
		"{version: 1, project: red, functions: {reds: {command: [%q], tag: native}}}",
		testbed.Build(f, "e2e/testdata/function"),
	)
	f.tappet("apply", testbed.Files{"tappet.yaml": team}.Dir(f), "--timeout", "2m").Must(f)
	p.show("projects")
	p.awaitTexts("[data-project] .functions", "2", "1")
	p.keepPicture("projects")
	newToken := func(args ...string) string {
		return strings.TrimSpace(f.tappet(append([]string{"token", "create"}, args...)...).Must(f))
	}
	scraper, reader := newToken("scraper", "--role", "metrics"), newToken("reader", "--role", "read", "--project", "red")
	f.gateways[0].MustCall("reds", "")

	p.click(".caller")
	p.click("#token")
	p.press(scraper + kb.Enter)
	p.awaitText("[role=alert]", "this needs the role read")
	p.signIn(reader)
	p.awaitTexts(".caller", "reader: read in red")
	for view, own := range map[string]string{
		"map?tag=native": "reds", "functions": "reds", "calls": "reds", "queues": "has none", "projects": "red", "versions": "reds",
	} {
		p.show(view)
		p.awaitText("main", own)
		p.awaitRefresh()
		if text := p.texts("body")[0]; strings.Contains(text, "rolling") || strings.Contains(text, "hello") ||
			strings.Contains(text, "tick") {
			f.Errorf("in %s, a team's token sees: %.2000s", view, text)
		}
	}
	f.apply("changed-for-main-alone")
	p.show("versions")
	p.awaitText(".changes", "not shown other projects")
}

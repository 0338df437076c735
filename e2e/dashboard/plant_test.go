package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"tappet/internal/testbed"
)

const token = "sésame"

// upPlant runs three zones behind a token, with more calls for "inspection" than its first choice takes.
func upPlant(t *testing.T) (*testbed.System, *testbed.Load) {
	dir := t.TempDir()
	testbed.Must(t, os.CopyFS(dir, os.DirFS("testdata/plant")))
	testbed.Must(t, os.Symlink(testbed.Build(t, "e2e/testdata/function"), filepath.Join(dir, "function")))
	system := testbed.Up(t, dir, "--token-file", filepath.Join(testbed.Files{"token": token}.Dir(t), "token"))
	callers := func(n int, target string) []testbed.Call { return slices.Repeat([]testbed.Call{{Target: target}}, n) }
	return system, system.StartLoad(slices.Concat(
		callers(12, "inspect?sleep=180ms"),
		callers(1, "stop-line?sleep=60ms"),
		callers(3, "predict?sleep=400ms"),
		callers(6, "report?sleep=250ms"),
	)...)
}

func (p *page) signIn(token string) {
	p.await("the token's field to have the focus", func() bool { return p.focusIsOn("#token") })
	p.press(token + kb.Enter)
	p.awaitTexts(".link", "Live")
}

// TestByKeyboard never uses the mouse.
func TestByKeyboard(t *testing.T) {
	system, load := upPlant(t)
	p := open(t, system.AdminAddress, "status of 401")
	for _, step := range []func(*page){
		askForToken, chooseTag, keepFocus, supposeFailures, listFunctions, listCalls, listVersions, listInvariants, switchTheme, fitScreens,
	} {
		step(p)
	}
	load.Stop()

	p.excuse("net::ERR_")
	system.Signal(syscall.SIGINT)
	p.awaitText("[role=alert]", "The control plane cannot be reached")
	p.awaitTexts(".link", "No answer")
	p.keepPicture("lost")
}

func askForToken(p *page) {
	p.await("the token's field to have the focus", func() bool { return p.focusIsOn("#token") })
	p.press("wrong" + kb.Enter)
	p.awaitText("[role=alert]", "did not accept")
	if text := p.texts("body")[0]; strings.Contains(text, "edge-1") {
		p.t.Errorf("with a wrong token, the page says %q", text)
	}
	p.keepPicture("token")
	p.signIn(token)
	p.excuse("")
	p.awaitTexts(".zone h3", "cloud", "floor", "office")
	p.awaitTexts(".worker .name", "cloud-1", "cloud-2", "cloud-3", "edge-1", "edge-2", "edge-3", "server-1", "server-2")
}

func chooseTag(p *page) {
	p.reach(kb.Tab, ".tag")
	p.reach(kb.ArrowDown, "[data-tag=critical]")
	p.press(kb.Enter)
	p.awaitTexts(".worker.lit .name", "edge-1", "edge-2", "edge-3")
	p.awaitTexts(".controller.lit .name", "floor-ctl")
	p.awaitAny(".worker.lit .rate:not(:empty)")
	// Other tags' calls run in the cloud, and must not count as this one's.
	p.awaitAny(".wires .other")
	p.awaitTexts(".worker.dim .rate:not(:empty)")

	p.press(kb.ArrowDown + " ")
	p.awaitTexts(".choices .chips", "edge-1edge-2edge-3", "server-1server-2", "cloud-1")
	p.awaitTexts(".worker .rank", "3", "", "", "1", "1", "1", "2", "2")
	p.awaitText(".choices .first", "fewer than 3 calls")
	p.awaitText(".choices .first", "refused")
	p.awaitAny(".choices li:nth-child(2) .rate")
	p.awaitAny(".wires .flow")
}

func keepFocus(p *page) {
	const worker = "[data-node='worker edge-2']"
	p.reach(kb.Tab, ".node")
	p.reach(kb.ArrowDown, worker)
	p.press(kb.Enter)
	p.awaitText(".facts", "inspect × 1")
	p.awaitRefresh()
	if !p.focusIsOn(worker) {
		p.t.Error("a refresh took the focus from a worker")
	}
	p.keepPicture("worker")
	p.press(kb.Enter)

	p.reach(kb.Tab, "[name=workers]")
	p.press("int")
	p.awaitRefresh()
	p.press("ernal")
	p.awaitTexts(".worker .name", "server-1", "server-2")
	p.press(strings.Repeat(kb.Backspace, len("internal")))
}

func supposeFailures(p *page) {
	p.goTo("what-if")
	p.awaitTexts(".then .chip", "edge-1", "edge-2", "edge-3")
	p.reach(kb.Tab, ".map button")
	for _, worker := range []string{"edge-1", "edge-2", "edge-3"} {
		p.reach(kb.ArrowDown, "[data-node='worker "+worker+"']")
		p.press(kb.Enter)
	}
	p.awaitTexts(".then .chip", "server-1", "server-2")
	p.awaitTexts(".worker.lit .name", "server-1", "server-2")
	p.awaitTexts(".tag .pill", "waits", "moves", "runs", "runs")

	p.reach(kb.ArrowUp, "[data-node='controller floor-ctl']")
	p.press(kb.Enter)
	p.awaitTexts(".tag .pill", "fails", "moves", "runs", "runs")
	p.reach(kb.ArrowDown, "[aria-label='Zone office'] .lose")
	p.press(kb.Enter)
	p.awaitTexts(".then .chip", "cloud-1")
	p.keepPicture("what-if")

	p.reach(kb.Tab, ".clear")
	p.press(kb.Enter)
	p.awaitTexts(".tag .pill", "runs", "runs", "runs", "runs")
}

func listFunctions(p *page) {
	p.goTo("functions")
	p.awaitTexts("tbody th", "inspect", "predict", "report", "stop-line")
	p.awaitText("[data-function=stop-line]", "% start within 100 ms; the goal is 95%")
	p.awaitText("[data-function=predict] td:nth-child(7)", "s")
	p.awaitText("[data-function=predict] td:nth-child(4)", "1")
	p.awaitText("[data-function=stop-line] td:nth-child(4)", " (wants ")
	p.keepPicture("functions")
}

func listCalls(p *page) {
	p.goTo("calls")
	p.awaitText(".trail .passed", "max_concurrent_invocations")
	p.reach(kb.Tab, ".disclose")
	p.press(kb.ArrowDown + kb.Enter)
	p.awaitText(".detail", "through ")
	p.awaitRefresh()
	if !p.focusIsOn(".open .disclose") {
		p.t.Error("newer calls pushed out the one that had the focus")
	}
	p.keepPicture("calls")
	id := p.texts(".detail code")[0]
	p.reach(kb.Tab, "[name=call]")
	p.press(id)
	p.await("that call alone", func() bool { return len(p.texts(".disclose")) == 1 })
	p.click(".disclose")
	p.awaitTexts(".detail code", id)
}

func listVersions(p *page) {
	p.goTo("versions")
	p.awaitText("[aria-label=History] .open", "4 proxies")
	p.awaitTexts("[data-proxy] .pill", "v1", "v1", "v1", "v1")
	p.awaitText("pre", "topology_tolerance: none")
	p.keepPicture("versions")
}

func listInvariants(p *page) {
	p.goTo("invariants")
	p.awaitTexts("[data-verdict=holds] th", "Critical calls never leave the floor",
		"Inspection outlives any zone", "Training stays in the cloud")
}

func fitScreens(p *page) {
	p.goTo("map")
	for _, width := range []int64{1440, 1280, 1024, 880, 720, 390} {
		p.do(chromedp.EmulateViewport(width, 1400))
		p.awaitRefresh()
		const isCut = "e.scrollWidth > e.clientWidth || e.offsetHeight > 2 * parseFloat(getComputedStyle(e).fontSize)"
		if p.holds("[...document.querySelectorAll('.node .name')].some(e => " + isCut + ")") {
			p.t.Errorf("at %d px, a member's name does not fit on its line", width)
		}
		p.mustFit(fmt.Sprint("map-", width))
	}
	p.do(chromedp.EmulateViewport(1440, 800))
}

func (p *page) mustFit(picture string) {
	p.keepPicture(picture)
	if p.holds(
		"[document.documentElement, ...document.querySelectorAll('.scroll')].some(e => e.scrollWidth > e.clientWidth)",
	) {
		p.t.Errorf("%s is wider than the window", picture)
	}
}

func switchTheme(p *page) {
	isDark := func() bool { return p.holds(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`) }
	expect := func(dark bool, when string) {
		if isDark() != dark {
			p.t.Errorf("%s, the page should be dark: %t", when, dark)
		}
	}
	expect(false, "on a light system")
	p.prefer("dark")
	expect(true, "on a dark system")
	p.reach(kb.Tab, ".theme")
	p.press(kb.Enter)
	expect(false, "with the light theme on a dark system")
	p.prefer("light")
	p.press(kb.Enter)
	expect(true, "with the dark theme on a light system")
}

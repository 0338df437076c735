package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"tappet/internal/testbed"
)

func TestHundredsOfWorkers(t *testing.T) {
	const workers = 400
	platform := testbed.NewWitness(t)
	config := "version: 1\nfunctions:\n  hello: {platform: true}\nworkers:\n"
	for i := range workers {
		config += fmt.Sprintf(
			"  w-%d: {zone: zone-%d, sets: [rack-%d], direct: true, platform: {kind: fission, url: %q, health: tcp}}\n",
			i,
			i/100,
			i/40,
			platform.URL,
		)
	}
	script := "- near:\n    - workers: [{set: rack-2, strategy: random}]\n    - workers: [{set: rack-7}]\n  followup: fail\n"
	system := testbed.Up(t, testbed.Files{"tappet.yaml": config, "policy.yaml": script}.Dir(t))
	system.StartLoad(testbed.Call{Target: "hello?sleep=50ms", Tag: "near"})
	p := open(t, system.AdminAddress, "")
	count := func(selector string, want int) {
		t.Helper()
		p.await(fmt.Sprintf("%d of %s", want, selector), func() bool { return len(p.texts(selector)) == want })
	}

	p.click("[data-tag=near]")
	count(".dense .worker", workers)
	count(".worker.first", 40)
	count(".worker.lit", 80)
	count(".wires .flow", 2)
	p.keepPicture("crowd")
	if !p.holds("document.querySelector('.map').offsetHeight < innerHeight") {
		t.Error("the map does not fit in the window")
	}

	p.reach(kb.Tab, ".node")
	p.press(kb.End)
	if !p.focusIsOn("[data-node='worker w-399']") {
		t.Error("End does not lead to the last worker")
	}
	p.press(kb.Tab)
	if p.focusIsOn(".node") {
		t.Error("Tab does not leave the map")
	}

	p.click("[name=workers]")
	p.press("w-39")
	p.awaitTexts(".worker .name", strings.Fields("w-39 w-390 w-391 w-392 w-393 w-394 w-395 w-396 w-397 w-398 w-399")...)
	p.keepPicture("found")
}

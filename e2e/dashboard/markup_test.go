package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

func TestMarkupShowsAsText(t *testing.T) {
	t.Parallel()
	const (
		worker     = `<img src=x onerror="alert(1)">`
		controller = `<b>ctl</b>`
		zone       = `</div><u>zone`
		set        = `<i>set</i>`
		tag        = `<s>a&amp;b#c?d`
		note       = `<marquee>note</marquee>`
		invariant  = `<b>survives</b>`
		reason     = `<u>because</u>`
		id         = `<blink>id</blink>`
		comment    = `</pre><script>alert(1)</script>`
	)
	system := testbed.Up(t, testbed.Files{
		"tappet.yaml": fmt.Sprintf(
			"version: 1\ncontrollers:\n  %[1]q: {zone: %[2]q}\nworkers:\n  %[3]q: {zone: %[2]q, sets: [%[4]q]}\n  __proto__: {}\nfunctions:\n  hello: {url: %[5]q, tag: %[6]q}\n",
			controller,
			zone,
			worker,
			set,
			testbed.NewWitness(t).URL,
			tag,
		),
		"policy.yaml": fmt.Sprintf("# %s\n- %q:\n    - workers: [{set: %q}]\n  followup: fail\n", comment, tag, set),
	}.Dir(t))
	release, err := system.Client.Release(context.Background(), 1)
	testbed.Must(t, err)
	release.Invariants = []spec.Invariant{{Name: invariant, Tag: tag, Survives: []spec.Loss{"worker"}}}
	_, err = system.Client.Apply(context.Background(), admin.Apply{
		Content: release.Content, Author: note, Note: note, Force: reason,
	})
	testbed.Must(t, err)
	system.Do(testbed.Call{Target: "hello", Header: http.Header{"X-Request-Id": {id}}})

	p := open(t, system.AdminAddress, "")
	shows := func(selector string, texts ...string) {
		t.Helper()
		for _, text := range texts {
			p.awaitText(selector, text)
		}
		if made := p.texts("main :is(img, b, u, i, s, marquee, blink, script)"); len(made) > 0 {
			t.Errorf("in %s, text became elements: %q", selector, made)
		}
	}
	shows(".map", worker, controller, zone, set, "__proto__")
	p.click(".tag:nth-child(2)")
	shows("[aria-label='Order of offers']", tag, worker, controller)
	p.click(".worker.lit")
	shows(".facts", zone, set)
	p.keepPicture("markup")

	p.click("nav a[href^='#what-if']")
	p.awaitTexts(".answer h3 .name", tag)
	p.click(".worker.lit")
	p.awaitTexts(".answer .pill", "waits")
	shows(".answer", worker, controller)

	p.click("nav a[href^='#functions']")
	shows("tbody", tag)
	p.click("nav a[href^='#calls']")
	p.click(".disclose")
	shows(".detail", worker, controller, id)
	p.click("nav a[href^='#versions']")
	shows("main", note, reason, controller, zone, comment)
	p.click("[aria-label=History] tr:last-child button")
	shows("[aria-label='Contents of v1']", comment)
	p.show("problems")
	shows("tbody", invariant)
	p.click("nav a[href^='#invariants']")
	shows("[data-verdict=broken]", invariant, "onerror=")
	p.awaitTexts("nav .pill", "1", "1")
	p.keepPicture("invariants")
}

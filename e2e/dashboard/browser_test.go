// Package dashboard drives the dashboard in headless Chromium, against a running system.
//
// With -artifacts, the tests keep a picture of each view.
package dashboard

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"tappet/internal/testbed"
	"tappet/internal/testbed/browserbed"
)

// page is a tab on the dashboard. It fails the test for a request to another origin, and for an error in the console.
type page struct {
	ctx context.Context
	t   *testing.T

	mu         sync.Mutex
	complaints []string
	// excused is part of a failed request's message that the test has brought about.
	excused   string
	refreshes int
}

func open(t *testing.T, address, excused string) *page {
	return openAt(t, "http://"+address+"/", excused)
}

func openAt(t *testing.T, origin, excused string, options ...chromedp.ExecAllocatorOption) *page {
	ctx := browserbed.Start(t, options...)
	p := &page{ctx: ctx, t: t, excused: excused}
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
			t.Logf("the page says: %.3000s", strings.Join(strings.Fields(text), " "))
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, complaint := range p.complaints {
			t.Error(complaint)
		}
	})
	testbed.Must(t, chromedp.Listen(ctx, func(event any) { p.watch(origin, event) }))
	p.do(chromedp.EmulateViewport(1440, 800), chromedp.Navigate(origin))
	p.prefer("light")
	return p
}

func (p *page) watch(origin string, event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	complain := func(format string, args ...any) { p.complaints = append(p.complaints, fmt.Sprintf(format, args...)) }
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, origin) {
			complain("the page asked for %s", e.Request.URL)
		} else if strings.HasSuffix(e.Request.URL, "/v1/status") {
			p.refreshes++
		}
	case *runtime.EventExceptionThrown:
		complain("the page threw %s", e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		complain("the page wrote to the console: %s", e.Type)
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" && (p.excused == "" || !strings.Contains(e.Entry.Text, p.excused)) {
			complain("the console says: %s (%s)", e.Entry.Text, e.Entry.URL)
		}
	}
}

func (p *page) excuse(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.excused = text
}

// awaitRefresh returns when the page has fetched and drawn everything anew.
func (p *page) awaitRefresh() {
	count := func() int {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.refreshes
	}
	goal := count() + 2
	testbed.Await(p.t, "the page to refresh", func() bool { return count() >= goal })
}

func run[T any](p *page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, testbed.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	testbed.Must(p.t, err)
	return result
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	run(p, chromedp.Steps(steps...))
}

func (p *page) prefer(scheme string) {
	// Without a GPU, moving wires would take a core.
	features := []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	testbed.Must(p.t, err)
}

func (p *page) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p *page) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

func (p *page) holds(expression string) bool {
	p.t.Helper()
	return run(p, chromedp.Evaluate[bool](expression))
}

func (p *page) focusIsOn(selector string) bool {
	return p.holds(fmt.Sprintf("document.activeElement.matches(%q)", selector))
}

// reach presses a key until the focus is on the element.
func (p *page) reach(key, selector string) {
	p.t.Helper()
	for presses := 0; !p.focusIsOn(selector); presses++ {
		if presses == 30 {
			p.t.Fatalf("the key %q does not lead to %s", key, selector)
		}
		p.press(key)
	}
}

// goTo opens a view by keyboard.
func (p *page) goTo(view string) {
	p.t.Helper()
	link := fmt.Sprintf("nav a[href^='#%s']", view)
	p.reach(kb.Tab, link)
	p.press(kb.Enter)
	p.awaitAny(link + "[aria-current]")
}

func (p *page) texts(selector string) []string {
	p.t.Helper()
	return run(p,
		chromedp.Evaluate[[]string](fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent)", selector)))
}

func (p *page) await(what string, holds func() bool) {
	p.t.Helper()
	testbed.Await(p.t, what, func() bool {
		time.Sleep(20 * time.Millisecond)
		return holds()
	})
}

// awaitTexts returns when the selected elements have exactly these texts.
func (p *page) awaitTexts(selector string, want ...string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%s to be %q", selector, want), func() bool {
		return fmt.Sprintf("%q", p.texts(selector)) == fmt.Sprintf("%q", want)
	})
}

func (p *page) awaitText(selector, part string) {
	p.t.Helper()
	p.await(fmt.Sprintf("%s to have %q", selector, part), func() bool {
		return strings.Contains(strings.Join(p.texts(selector), "\n"), part)
	})
}

func (p *page) awaitAny(selector string) {
	p.t.Helper()
	p.await(selector, func() bool { return len(p.texts(selector)) > 0 })
}

// show opens a view by its address, as one that was shared.
func (p *page) show(address string) {
	p.t.Helper()
	run(p, chromedp.Evaluate[string](fmt.Sprintf("location.hash = %q", address)))
	view, _, _ := strings.Cut(address, "?")
	p.awaitAny(fmt.Sprintf("nav a[href^='#%s'][aria-current]", view))
}

func (p *page) keepPicture(name string) {
	testbed.Must(p.t,
		os.WriteFile(filepath.Join(p.t.ArtifactDir(), name+".png"), run(p, chromedp.CaptureScreenshot()), 0o644))
}

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/testbed"
)

func TestReloadsUnderLoadFailNoCall(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 0))
	w := testbed.NewWitness(t)
	present := map[string]bool{"a": true, "b": true}
	// Every state serves every tag, on other workers, in another order, by other rules.
	state := func(round int) files {
		if round%5 == 0 {
			label := string(rune('a' + random.IntN(5)))
			if present[label] && len(present) > 1 {
				delete(present, label)
			} else {
				present[label] = true
			}
		}
		config := fmt.Sprintf("version: 1\nfunctions: {f: {url: %q, timeout: %ds}}\n", w.URL, 60+round)
		if round/40%2 == 1 {
			config += "controllers: {one: {zone: x}, two: {zone: y}}\n"
		}
		config += "workers:\n"
		var labels []string
		for _, label := range []string{"a", "b", "c", "d", "e"} {
			if present[label] {
				labels = append(labels, label)
				config += fmt.Sprintf("  %s: {zone: %c, sets: [all], weight: %d}\n", label, "xy"[random.IntN(2)], 1+random.IntN(3))
			}
		}
		script := only("one", labels[random.IntN(len(labels))]) + fmt.Sprintf(`
- default:
    - workers: [%s]
      invalidate: max_concurrent_invocations %d
    - workers: [{set: all, strategy: %s}]
`, labels[random.IntN(len(labels))], 1+random.IntN(3), []string{"random", "platform", "best_first"}[random.IntN(3)])
		return files{"tappet.yaml": config, "policy.yaml": script}
	}
	s := testbed.Up(t, state(1).Dir(t))
	load := s.StartLoad(slices.Concat(
		slices.Repeat([]call{{Target: "f?sleep=1ms"}, {Target: "f?sleep=1ms", Tag: "one"}}, 3),
		[]call{
			{Target: "f?sleep=2s"}, {Target: "f?sleep=3s", Tag: "one"}, {Target: "f", Tag: "one", Body: make([]byte, 1<<20)},
		},
	)...)
	for round := range 200 {
		s.Save(state(round + 2))
		load.AwaitMore(10)
	}
	replies := load.Stop()
	testbed.MustAllSucceed(t, replies)
	t.Logf("%d calls during 200 reloads", len(replies))
}

func TestWaysOfSaving(t *testing.T) {
	t.Parallel()
	s, _ := upWithWitness(t, `{version: 1, workers: {a: {}, b: {}, never: {}}, functions: {f: {url: "%s"}}}`,
		only("t", "a"))
	path := filepath.Join(s.Dir, "policy.yaml")
	write := func(path, text string) { testbed.Must(t, os.WriteFile(path, []byte(text), 0o644)) }
	link := func(target string) {
		testbed.Must(t, os.Symlink(target, path+".link"))
		testbed.Must(t, os.Rename(path+".link", path))
	}
	elsewhere := filepath.Join(t.TempDir(), "script.yaml")
	load := s.StartLoad(call{Target: "f?sleep=1ms", Tag: "t"})
	for i, way := range []struct {
		name string
		save func(text string)
	}{
		{"in place", func(text string) { write(path, text) }},
		{"by renaming", func(text string) { files{"policy.yaml": text}.WriteTo(t, s.Dir) }},
		{"by moving the old file away first", func(text string) {
			testbed.Must(t, os.Rename(path, path+"~"))
			time.Sleep(50 * time.Millisecond)
			write(path, text)
		}},
		{"in pieces, of which the first is a script that means something else", func(text string) {
			file, err := os.Create(path)
			testbed.Must(t, err)
			fmt.Fprint(file, only("default", "never"))
			time.Sleep(600 * time.Millisecond)
			fmt.Fprint(file, text)
			testbed.Must(t, file.Close())
		}},
		{"by swapping in a link", func(text string) { write(elsewhere, text); link(elsewhere) }},
		{"behind the link", func(text string) { write(elsewhere, text) }},
		{"by swapping the link", func(text string) { write(elsewhere+"2", text); link(elsewhere + "2") }},
	} {
		worker := []string{"b", "a"}[i%2]
		way.save(only("t", worker))
		testbed.Await(t, "a save "+way.name, func() bool { return s.MustCall("f", "t").Worker == worker })
	}
	testbed.MustAllSucceed(t, load.Stop())
}

func TestTwoFilesSavedAMomentApartAreOneEdit(t *testing.T) {
	t.Parallel()
	const config = `{version: 1, workers: {%s: {}}, functions: {f: {url: "%s"}}}`
	w := testbed.NewWitness(t)
	state := func(worker string) files {
		return files{"tappet.yaml": fmt.Sprintf(config, worker, w.URL), "policy.yaml": only("default", worker)}
	}
	s := testbed.Up(t, state("a").Dir(t))
	load := s.StartLoad(call{Target: "f?sleep=1ms"})
	for _, edit := range []struct{ worker, first, second string }{
		{"b", "tappet.yaml", "policy.yaml"},
		{"c", "policy.yaml", "tappet.yaml"},
	} {
		next := state(edit.worker)
		files{edit.first: next[edit.first]}.WriteTo(t, s.Dir)
		time.Sleep(300 * time.Millisecond)
		s.Save(files{edit.second: next[edit.second]})
		s.MustRunOn("f", "", edit.worker)
	}
	testbed.MustAllSucceed(t, load.Stop())
}

func TestBadEditKeepsTheLastGoodState(t *testing.T) {
	t.Parallel()
	s, w := upWithWitness(t, `{version: 1, workers: {a: {}, b: {}}, functions: {f: {url: "%s"}}}`, only("default", "a"))
	for _, edit := range []struct {
		files files
		says  string
	}{
		{files{"policy.yaml": "- default:\n    - workers: [b]\n      strategy: rnadom\n"}, `policy.yaml:3:17`},
		{files{"policy.yaml": ""}, "policy.yaml"},
		{nil, "the script has gone"},
		{files{"policy.yaml": only("default", "b"), "tappet.yaml": "version: 1\nwokers: {}\n"}, "wokers"},
	} {
		seen := len(s.Lines())
		edit.files.WriteTo(t, s.Dir)
		if edit.files == nil {
			testbed.Must(t, os.Remove(filepath.Join(s.Dir, "policy.yaml")))
		}
		s.AwaitLine(seen, edit.says)
		s.AwaitLine(seen, "not reloaded: version 1 keeps serving")
		s.MustRunOn("f", "", "a")
		if status := s.Tappet("status").Must(t); !strings.Contains(status, edit.says) {
			t.Errorf("the status should show the problem:\n%s", status)
		}
	}
	s.Save(files{"tappet.yaml": fmt.Sprintf(`{version: 1, workers: {a: {}, b: {}}, functions: {f: {url: "%s"}}}`, w.URL)})
	s.MustRunOn("f", "", "b")
	if problems := s.Status().Problems; len(problems) > 0 {
		t.Error(problems)
	}
}

// A call that waits for a worker which the new script forbids must neither fail nor run twice.
func TestWaitingCallOutlivesItsPlan(t *testing.T) {
	t.Parallel()
	testbed.Smoke(t)
	s, w := upWithWitness(t, `{version: 1, wait: 3s, workers: {a: {slots: 1}, b: {}}, functions: {f: {url: "%s"}}}`,
		only("default", "a"))
	w.Hold(s.Gateway, "f", "")
	done := make(chan testbed.Reply)
	go func() { done <- s.Do(call{Target: "f/path?query", Body: []byte("x")}) }()
	testbed.Await(t, "the call to wait", func() bool { return s.Metric("tappet_room_calls") == 1 })
	s.Save(files{"policy.yaml": only("default", "b")})
	if reply := <-done; !reply.OK() || reply.Worker != "b" {
		t.Error(reply)
	}
}

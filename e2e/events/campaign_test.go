package events

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

var (
	campaignCalls  = flag.Int("calls", 2000, "how many asynchronous calls each campaign makes")
	campaignRounds = flag.Int("rounds", 1, "how often each fault happens")
)

type campaign struct {
	*site
	// nats is nil for embedded queues.
	nats     *testbed.NATS
	gateways []*testbed.GatewayRole
	stories  []story
	// allowed is how many calls may have been made so far, which spreads them over the faults.
	allowed, accepted atomic.Int64
	kills             []kill
}

const campaignFunctions = `functions: {once: {url: "$URL"}, again: {url: "$URL", idempotent: true}}` + "\n"

func TestCampaign(t *testing.T) {
	for _, queue := range []string{"embedded", "cluster"} {
		t.Run(queue, func(t *testing.T) {
			testbed.WithoutRaceDetector(t)
			c := &campaign{stories: make([]story, *campaignCalls)}
			var args []string
			if queue == "cluster" {
				c.nats = testbed.StartNATS(t, 3)
				args = []string{"--queue", c.nats.URL}
			}
			c.site = newSite(t, args...)
			c.AllowRepeats = true
			c.gateways = []*testbed.GatewayRole{c.gateway, c.addGateway("other", args...)}
			c.apply(campaignFunctions)
			began := time.Now()
			faults := c.run()
			c.check()
			t.Logf("faults: %v; %s in all", faults, time.Since(began).Round(time.Second))
		})
	}
}

// eachCall goes through the calls in order, 64 at a time.
func (c *campaign) eachCall(do func(n int)) {
	var next atomic.Int64
	var callers sync.WaitGroup
	for range 64 {
		callers.Go(func() {
			for n := int(next.Add(1)) - 1; n < len(c.stories) && !c.Failed(); n = int(next.Add(1)) - 1 {
				do(n)
			}
		})
	}
	callers.Wait()
}

// offer does what a careful caller does: it tries again with the same Idempotency-Key until it has an id.
func (c *campaign) offer(n int) {
	for int64(n) >= c.allowed.Load() && !c.Failed() {
		time.Sleep(10 * time.Millisecond)
	}
	s := story{tag: []string{"", "a", "b"}[n%3], idempotent: n%5 == 0}
	function := map[bool]string{false: "once", true: "again"}[s.idempotent]
	gateway := c.gateways[n%2]
	for deadline := time.Now().Add(testbed.Patience); s.id == "" && !c.Failed(); {
		request := gateway.Request(c.Context(), call{
			Tag: s.tag, Body: make([]byte, 1<<10), Header: headers(wire.IdempotencyHeader, fmt.Sprint(n)),
		})
		request.URL.Path, request.URL.RawQuery = wire.AsyncPrefix+function, "sleep=2ms"
		request.Header.Set(testbed.IDHeader, fmt.Sprint("call ", n))
		if reply := gateway.Send(request); reply.Status == http.StatusAccepted {
			s.id = reply.Header.Get(wire.CallIDHeader)
		} else if time.Sleep(50 * time.Millisecond); time.Now().After(deadline) {
			c.Error(reply)
		}
	}
	c.stories[n] = s
	c.accepted.Add(1)
}

// run makes the calls, and brings about each fault in the middle of its share of them.
func (c *campaign) run() (counts map[string]int) {
	random, faults := rand.New(rand.NewPCG(1, 2)), c.faults()
	var order []string
	for range *campaignRounds {
		round := slices.Sorted(maps.Keys(faults))
		random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		order = append(order, round...)
	}
	var callers sync.WaitGroup
	defer callers.Wait()
	callers.Go(func() { c.eachCall(c.offer) })
	counts = map[string]int{}
	for i, name := range order {
		from, to := int64(len(c.stories)*i/len(order)), int64(len(c.stories)*(i+1)/len(order))
		c.allowed.Store(to)
		testbed.Await(c, "calls to be accepted", func() bool { return c.accepted.Load() >= (from+to)/2 })
		faults[name](random.IntN(2))
		counts[name]++
	}
	return counts
}

func (c *campaign) faults() map[string]func(which int) {
	killAndRestart := func(role *testbed.Role) {
		from := time.Now()
		role.KillAndAwaitClosed()
		to := time.Now()
		c.kills = append(c.kills, kill{from, to})
		c.Logf("killed %s from %s to %s", role.Label, from.Format(time.StampMicro), to.Format(time.StampMicro))
		role.Restart()
		role.AwaitLine(0, "ready: ")
	}
	version := 0
	faults := map[string]func(int){
		"gateway killed": func(i int) { killAndRestart(c.gateways[i].Role) },
		"worker killed":  func(i int) { killAndRestart(c.workers[[]string{"a", "b"}[i]]) },
		"gateway stopped": func(i int) {
			c.gateways[i].Terminate()
			c.restart(c.gateways[i])
		},
		"release applied": func(int) {
			version++
			c.apply(campaignFunctions + fmt.Sprintf("max_body: %dMiB", version))
		},
	}
	if c.nats != nil {
		faults["leader killed"] = func(int) {
			leader := c.nats.Servers[c.leader("")]
			leader.Kill()
			c.leader(leader.Label)
			leader.Restart()
		}
	}
	return faults
}

// leader waits for the stream of calls to have one other than this, and with no such one for all its replicas too.
func (c *campaign) leader(dead string) (name string) {
	testbed.Await(c, "a leader", func() bool {
		ctx, cancel := context.WithTimeout(c.Context(), time.Second)
		defer cancel()
		for stream := range c.nats.ListStreams(ctx).Info() {
			if strings.HasPrefix(stream.Config.Name, "tappet") && stream.Cluster != nil && len(stream.Cluster.Replicas) == 2 {
				name = stream.Cluster.Leader
				if dead == "" && (stream.Cluster.Replicas[0].Offline || stream.Cluster.Replicas[1].Offline) {
					name = ""
				}
			}
		}
		return name != "" && name != dead
	})
	return name
}

// noteEnd asks until the call has ended. Gateways that share a queue are asked in turn.
func (c *campaign) noteEnd(n, turn int) {
	if c.nats == nil {
		turn = 0
	}
	asker, s := c.through(c.gateways[(n+turn)%2]), &c.stories[n]
	for deadline := time.Now().Add(testbed.Patience); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		var described queued.Call
		reply := asker.ask(http.MethodGet, s.id)
		if reply.Code == wire.UnknownCall.Code || reply.Code == wire.HeldElsewhere.Code {
			return
		}
		if reply.OK() && json.Unmarshal([]byte(reply.Body), &described) == nil && described.State.IsFinal() {
			s.ends = append(s.ends, described)
			return
		}
	}
	c.Errorf("the call %d does not end: %s", n, asker.ask(http.MethodGet, s.id))
}

func (c *campaign) check() {
	c.eachCall(func(n int) { c.noteEnd(n, 0) })
	for _, gateway := range c.gateways {
		c.restart(gateway)
	}
	c.eachCall(func(n int) { c.noteEnd(n, 1) })
	states, repeats, broken := map[queued.State]int{}, 0, 0
	for n := range c.stories {
		s := &c.stories[n]
		s.starts = c.Runs(fmt.Sprint("call ", n))
		verdict := judge(*s, c.kills)
		if verdict == "" && len(s.ends) != 2 {
			verdict = "it was lost in a restart"
		}
		if verdict != "" {
			if broken++; broken > 10 {
				c.FailNow()
			}
			// JSON shows the times readably, to set beside those of the kills.
			ends, _ := json.Marshal(s.ends)
			c.Errorf("the call %d (%s, tag %q, idempotent %t): %s: started on %q, and ended as %s",
				n, s.id, s.tag, s.idempotent, verdict, s.starts, ends)
			continue
		}
		states[s.ends[0].State]++
		if len(s.starts) > 1 {
			repeats++
		}
	}
	c.Logf("%d calls: %v; %d idempotent ones ran again", len(c.stories), states, repeats)
	good := slices.IndexFunc(c.stories,
		func(s story) bool { return !s.idempotent && len(s.starts) == 1 && s.ends[0].State == queued.Succeeded })
	mustCatchPlanted(c.T, c.stories[good])
}

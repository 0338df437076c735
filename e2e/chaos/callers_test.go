package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"tappet/e2e/chaos/history"
	"tappet/internal/testbed"
)

// callersPerTag is for each gateway. Each tag has its own, so that calls stuck behind one fault hold up no others.
const callersPerTag = 5

// caller calls a gateway from its own host, so that a cut never comes between them.
type caller struct {
	*testbed.Gateway
	record *record
	label  string
}

func (s *system) callerOf(gateway string) caller {
	client := testbed.NewGateway(s.t, s.roles[gateway].Address)
	client.Transport.DialContext = s.hosts[gateway].Dial
	return caller{client, s.record, gateway}
}

// startCallers aims at a rate of calls a second. Callers that were held up catch up, within reason.
func (s *system) startCallers(rate float64) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var callers sync.WaitGroup
	count := len(layout.Gateways) * len(tags) * callersPerTag
	interval := time.Duration(float64(count) / rate * float64(time.Second))
	var clients []caller
	for _, gateway := range layout.Gateways {
		clients = append(clients, s.callerOf(gateway.Label))
	}
	for i := range count {
		c, tag, random := clients[i%len(clients)], tags[i/len(clients)%len(tags)], rand.New(rand.NewPCG(*seed, uint64(i+1)))
		callers.Go(func() {
			for next := time.Now(); ctx.Err() == nil; {
				next = next.Add(time.Duration(random.Int64N(int64(2 * interval))))
				time.Sleep(time.Until(next))
				if c.callAtRandom(tag, random) != history.Served {
					// Otherwise quick failures would make up most of the count.
					time.Sleep(100 * time.Millisecond)
				}
				if time.Since(next) > 200*interval {
					next = time.Now()
				}
			}
		})
	}
	stop = func() {
		cancel()
		callers.Wait()
		for _, c := range clients {
			c.Transport.CloseIdleConnections()
		}
	}
	s.t.Cleanup(stop)
	return stop
}

// callAtRandom makes most calls short and small, and some long enough to be caught by a fault.
func (c caller) callAtRandom(tag string, random *rand.Rand) history.Outcome {
	work, size := time.Duration(0), 1
	switch draw := random.IntN(100); {
	case draw == 0:
		work = 400 * time.Millisecond
	case draw == 1:
		size = 20000
	case draw < 10 || tag == "limited":
		work = 10 * time.Millisecond
	}
	return c.send(c.number(functions[random.IntN(len(functions))], tag, work), size)
}

func (c caller) number(function, tag string, work time.Duration) (number int) {
	c.record.write(func() {
		number = len(c.record.Calls)
		c.record.Calls = append(c.record.Calls, history.Call{
			Span: history.Span{
				From: c.record.now(),
			},
			Gateway:    c.label,
			Tag:        tag,
			Function:   function,
			Idempotent: function == idempotent,
			Work:       work,
		})
	})
	return number
}

// send has the function echo the call's number, so many times.
func (c caller) send(number, times int) history.Outcome {
	var call history.Call
	c.record.write(func() { call = c.record.Calls[number] })
	body := bytes.Repeat(fmt.Append(nil, number, " "), times)
	reply := c.Do(testbed.Call{
		Target: fmt.Sprintf("%s?call=%d&work=%s", call.Function, number, call.Work), Tag: call.Tag, Body: body,
	})
	call.To, call.Outcome = c.record.now(), outcomeOf(reply, body)
	if call.Outcome == history.Served {
		call.Worker, call.Controller = reply.Worker, reply.Controller
		call.Run, _ = strconv.Atoi(reply.Header.Get("Run"))
	} else {
		call.Detail = reply.String()
	}
	if reply.Status != 0 {
		c.record.answered.Add(1)
	}
	c.record.write(func() { c.record.Calls[number] = call })
	return call.Outcome
}

func outcomeOf(reply testbed.Reply, sent []byte) history.Outcome {
	switch {
	case errors.Is(reply.Err, context.DeadlineExceeded):
		return "hung"
	case reply.Status == 0:
		return history.NoReply
	case reply.Err != nil:
		return history.BrokenOff
	case reply.Code != "":
		return history.Outcome(reply.Code)
	case !reply.OK() || reply.Body != string(sent):
		return "garbled"
	}
	return history.Served
}

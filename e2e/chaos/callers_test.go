package chaos

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"tappet/e2e/chaos/history"
	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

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

// number records a call of one function, or a chain of several, and returns the number of the first.
func (c caller) number(tag string, work time.Duration, functions ...string) (number int) {
	c.record.write(func() {
		number = len(c.record.Calls)
		for i, function := range functions {
			call := history.Call{Gateway: c.label, Tag: tag, Function: function, Idempotent: function == idempotent, Work: work}
			call.From = c.record.now()
			if len(functions) > 1 {
				call.Step = i + 1
			}
			c.record.Calls = append(c.record.Calls, call)
		}
	})
	return number
}

// send has the function echo the call's number, so many times.
func (c caller) send(number, times int) history.Outcome {
	var call history.Call
	c.record.write(func() { call = c.record.Calls[number] })
	body := bytes.Repeat(fmt.Append(nil, number, " "), times)
	reply := c.Do(testbed.Call{
		Target: fmt.Sprintf("%s?%[1]s=%d&work=%s", call.Function, number, call.Work), Tag: call.Tag, Body: body,
	})
	call.To, call.Outcome = c.record.now(), outcomeOf(reply, body)
	if call.Outcome == history.Served {
		call.Worker, call.Controller = reply.Worker, reply.Controller
		call.Run, _ = strconv.Atoi(reply.Header.Get("Run"))
	}
	if call.Outcome != history.Served || call.To-call.From > history.Slack {
		call.Detail = describe(reply)
	}
	c.count(reply)
	c.record.write(func() { c.record.Calls[number] = call })
	return call.Outcome
}

// sendChain names no tag, since the chain is pinned to its own.
func (c caller) sendChain(first int) history.Outcome {
	var work time.Duration
	c.record.write(func() { work = c.record.Calls[first].Work })
	query := url.Values{"work": {work.String()}}
	for i, step := range steps {
		query.Set(step, strconv.Itoa(first+i))
	}
	body := fmt.Append(nil, first)
	reply := c.Do(testbed.Call{Target: chain + "?" + query.Encode(), Body: body})
	ended, outcome := c.record.now(), outcomeOf(reply, body)
	var visits []struct{ Worker string }
	_ = json.Unmarshal([]byte(reply.Header.Get(wire.StepsHeader)), &visits)
	c.count(reply)
	c.record.write(func() {
		for i, own := range stepOutcomes(outcome, reply) {
			call := &c.record.Calls[first+i]
			call.To, call.Outcome, call.Detail = ended, own, describe(reply)
			if i < len(visits) {
				call.Worker = visits[i].Worker
			}
		}
	})
	return outcome
}

// stepOutcomes gives every step the chain's outcome, unless its error says which step failed.
func stepOutcomes(whole history.Outcome, reply testbed.Reply) []history.Outcome {
	outcomes := slices.Repeat([]history.Outcome{whole}, len(steps))
	var failure struct {
		Step string
		Code history.Outcome `json:"step_error"`
	}
	_ = json.Unmarshal([]byte(reply.Body), &failure)
	if failed := slices.Index(steps, failure.Step); failed >= 0 {
		for i := range outcomes {
			switch {
			case i < failed:
				outcomes[i] = history.Served
			case i == failed:
				outcomes[i] = cmp.Or(failure.Code, whole)
			default:
				outcomes[i] = history.NotReached
			}
		}
	}
	return outcomes
}

func (c caller) count(reply testbed.Reply) {
	if reply.Status != 0 {
		c.record.answered.Add(1)
	}
}

func describe(reply testbed.Reply) string {
	if reply.Status == 0 {
		return reply.Err.Error()
	}
	if reply.OK() {
		return fmt.Sprint(reply.Status, " ", reply.Header)
	}
	return fmt.Sprintf("%d %v %.300s (error: %v)", reply.Status, reply.Header, reply.Body, reply.Err)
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

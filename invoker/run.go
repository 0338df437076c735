package invoker

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"tappet/invoker/internal/runtime/platform"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/wire"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/pool"
)

func (c *call) leave(outcome pool.Outcome) {
	c.lease.Release(outcome)
	c.inv.gate.Leave(&c.admission)
}

func (c *call) run(body forward.Body) {
	c.revision = cmp.Or(c.revision, c.lease.Revision())
	outgoing := &forward.Call{
		Request: c.r,
		Path:    c.path,
		Body:    body,
		Worker:  c.view.profile.Label,
		Timeout: c.lease.Definition.Timeout,
		Hints:   !c.lease.Definition.Idempotent,
		Divert:  c.divert,
		Done:    c.done,
	}
	c.tellPrefix(outgoing)
	conn, reason, err := c.connect(outgoing)
	if reason == wire.StartFailed || reason == wire.Unreachable {
		c.countForRollout(c.revision, true, 0)
	}
	if reason != "" {
		c.leave(pool.Unknown)
		c.refuse(reason, errorText(err))
		return
	}
	if reason, why := c.stillPermitted(body); reason != "" {
		_ = conn.Close()
		c.lease.Unused()
		c.leave(pool.Unknown)
		c.refuse(reason, why)
		return
	}
	c.setPlacementHeaders()
	c.waited = time.Since(c.arrived)
	if c.r.Header[stepHeader] != nil {
		c.w.Header().Set(wire.WaitedHeader, strconv.FormatInt((c.admission.Age+c.waited).Microseconds(), 10))
	}
	wire.SpendDeadline(outgoing.Request.Header, c.admission.Age+c.waited)
	c.countForAudit(1)
	result := forward.Exchange(conn, c.w, outgoing)
	if c.activation != nil {
		result = c.followActivation(c.arrived.Add(c.waited + outgoing.Timeout))
	}
	switch {
	case c.refusal == wire.BadCredentials:
		c.refuse(c.refusal, platform.ErrRejected.Error())
	case c.refusal == wire.PlatformRefused:
		c.refuse(c.refusal, fmt.Sprint("the platform answered ", result.Status))
	case c.refusal == wire.Failed:
		c.passOn(fmt.Sprint("the function answered ", result.Status))
	case result.Err == nil:
	case c.refusal == wire.Unprocessed:
		c.refuse(c.refusal, result.Err.Error())
	case result.Replying || errors.Is(result.Err, forward.ErrHungUp):
		c.breakOff(result.Err)
	case errors.Is(result.Err, forward.ErrOverLimit):
		c.fail(wire.TooLarge, wire.OverMaxUpload)
	case errors.Is(result.Err, forward.ErrTimeout):
		c.fail(wire.Timeout, fmt.Sprintf("%q gave no answer within its timeout of %s; the call may have run",
			c.function, c.lease.Definition.Timeout))
	case c.lease.Definition.Idempotent:
		c.passOn("the function failed before it answered: " + result.Err.Error())
	case c.view.front != nil:
		c.fail(wire.ConnectionLost,
			fmt.Sprintf("the connection to the platform was lost (%s); the call may have run", result.Err))
	default:
		c.fail(wire.FunctionFailed, fmt.Sprintf("%q failed before it answered (%s); the call may have run",
			c.function, cmp.Or(c.lease.Ended(), result.Err.Error())))
	}
}

func (c *call) countForAudit(calls int64) {
	if c.inv.count != nil {
		c.inv.count(c.lease.Definition.Owner(), c.function, c.revision, c.admission.Tag, calls)
	}
}

// breakOff ends a reply that has begun. Only gRPC has a way to say why.
func (c *call) breakOff(cause error) {
	switch {
	case errors.Is(cause, forward.ErrHungUp) || !wire.IsGRPC(c.w.Header()):
		panic(http.ErrAbortHandler)
	case errors.Is(cause, forward.ErrOverLimit):
		wire.TooLarge.EndStream(c.w, wire.OverMaxUpload)
	case errors.Is(cause, forward.ErrTimeout):
		wire.Timeout.EndStream(c.w,
			fmt.Sprintf("%q did not end the call within its timeout of %s", c.function, c.lease.Definition.Timeout))
	default:
		wire.FunctionFailed.EndStream(c.w,
			fmt.Sprintf("%q failed while it answered (%s)", c.function, cmp.Or(c.lease.Ended(), cause.Error())))
	}
}

// connect sends nothing.
func (c *call) connect(outgoing *forward.Call) (*forward.Conn, wire.Reason, error) {
	http2 := c.lease.Definition.H2C() && !forward.WantsWebSocket(c.r.Header)
	front := c.view.front
	if front == nil {
		return c.lease.Connect(c.r.Context(), http2)
	}
	if err := front.Shape(outgoing, c.remoteName, c.r.Header[asyncHeader] != nil); errors.Is(err, platform.ErrRejected) {
		return nil, wire.BadCredentials, err
	} else if err != nil {
		return nil, wire.Unreachable, err
	}
	conn, err := front.Connect(c.r.Context(), http2)
	if err != nil {
		return nil, wire.Unreachable, err
	}
	return conn, "", nil
}

func (c *call) divert(reply *http.Response) bool {
	if front := c.view.front; front != nil {
		if c.r.Header[asyncHeader] == nil && front.StoppedWaiting(reply) {
			c.activation = new(reply.Header.Get(platform.ActivationHeader))
			return true
		}
		c.refusal = front.NeverRan(c.remoteName, reply)
	}
	if c.refusal == "" && c.worthRepeating(reply.StatusCode) {
		c.refusal = wire.Failed
	}
	return c.refusal != ""
}

func (c *call) worthRepeating(status int) bool {
	return c.lease.Definition.Idempotent && (status >= 500 || status == http.StatusTooManyRequests) &&
		c.r.Header.Get(backgroundHeader) != wire.LastAttempt
}

func (c *call) done(result forward.Result) {
	if c.activation != nil {
		return
	}
	if errors.Is(result.Err, forward.ErrUnprocessed) {
		c.refusal = wire.Unprocessed
	}
	if c.refusal == wire.PlatformRefused || c.refusal == wire.BadCredentials || c.refusal == wire.Unprocessed {
		c.countForAudit(-1)
		c.leave(pool.Unknown)
		return
	}
	var health pool.Outcome
	c.outcome, health = classify(result)
	c.countRun(health == pool.Succeeded)
	took := time.Since(c.arrived)
	c.leave(health)
	if health == pool.Succeeded {
		c.inv.prober.Called(c.function, took-c.waited)
	}
	if health != pool.Unknown {
		c.countForRollout(c.revision, health == pool.Failed, took-c.waited)
	}
	c.inv.metrics.revisionCalls.WithLabelValues(c.function, c.revision, c.outcome).Inc()
	c.inv.metrics.ran(c.function, c.tag(), c.outcome, c.admission.Offer.Spilled, c.waited, took)
	if c.refusal == "" {
		c.record("", c.outcome, result.Status, "")
	}
}

// passOn refuses an idempotent call that has failed here, and marks it so that no later offer brings it back.
func (c *call) passOn(why string) {
	c.marks += "," + wire.Mark(c.view.profile.Label)
	c.refuse(wire.Failed, why)
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// classify gives a call's outcome, for metrics, and what it shows of the function.
func classify(result forward.Result) (string, pool.Outcome) {
	switch {
	case errors.Is(result.Err, forward.ErrHungUp):
		return journal.HungUp, pool.Unknown
	case errors.Is(result.Err, forward.ErrOverLimit):
		return wire.TooLarge.Code, pool.Unknown
	case errors.Is(result.Err, forward.ErrTimeout):
		return wire.Timeout.Code, pool.Failed
	case result.Err != nil:
		return wire.FunctionFailed.Code, pool.Failed
	case result.Status >= 500:
		return journal.ServerError, pool.Failed
	}
	return journal.OutcomeOf(result.Status), pool.Succeeded
}

package wire

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Protocol is what this build's invokers and proxies speak: HTTP/2 with pings, and tickets.
// The first release states no protocol, and speaks only HTTP/1.1.
const Protocol = 2

// A proxy pings each HTTP/2 connection, and ends it with its calls when an answer is this late.
// It opens connections to a frozen member for up to 3.2 s, and a first ping waits for the interval too, so the two
// must add up to less than 6.8 s for calls to end within 10 s. A shorter interval is costly: at 500 ms, the pings to
// 2,000 workers take a whole core, and calls stall (BenchmarkFullSet).
const (
	PingInterval = 1500 * time.Millisecond
	PingTimeout  = 5 * time.Second
	// PingSilence is how long a worker hears nothing before it suspects that it or its proxy has stalled.
	PingSilence = 4 * time.Second
)

// Ticket asks a worker for a slot, on behalf of calls in a gateway's waiting room. It goes the way that they would,
// with their offer. The worker answers with a line for each change of its state, or refuses as it would a call.
type Ticket struct {
	// ID is how a call claims the slot, in TicketHeader.
	ID string
	// Room is the same for all tickets of one gateway.
	Room     string
	Function string
	// Age is how long the call that it is sent for has been on its way.
	Age time.Duration
	// Size is that call's body, which may take a while to arrive.
	Size int64
	// Calls is this worker's share of the calls that wait, for the allocator.
	Calls int
	// Soon asks for an instance that is free, or will be before the call's patience ends.
	Soon bool
}

// TicketPrefix is not FunctionPrefix, so that no invoker can take a ticket for a call.
const TicketPrefix = "/ticket?"

// Target returns the request's target.
func (t Ticket) Target() string {
	return TicketPrefix + url.Values{
		"id":       {t.ID},
		"room":     {t.Room},
		"function": {t.Function},
		"age":      {strconv.FormatInt(t.Age.Microseconds(), 10)},
		"size":     {strconv.FormatInt(t.Size, 10)},
		"calls":    {strconv.Itoa(t.Calls)},
		"soon":     {strconv.FormatBool(t.Soon)},
	}.Encode()
}

// ParseTicket is the reverse of Target. It ignores unknown fields, since the rule is in the offer.
func ParseTicket(target string) (Ticket, error) {
	fields, err := url.ParseQuery(strings.TrimPrefix(target, TicketPrefix))
	t := Ticket{
		ID:       fields.Get("id"),
		Room:     fields.Get("room"),
		Function: fields.Get("function"),
		Age:      time.Duration(Number(fields.Get("age"))) * time.Microsecond,
		Size:     Number(fields.Get("size")),
		Calls:    int(min(Number(fields.Get("calls")), 1<<20)),
		Soon:     fields.Get("soon") == "true",
	}
	if err == nil && (t.ID == "" || t.Function == "") {
		err = errors.New("the ticket lacks an id or a function")
	}
	return t, err
}

// A line of a ticket's answer is one of these, or the Reason for which the ticket is still queued.
const (
	// Granted says that a slot is reserved. Closing the answer gives it back, and the worker ends it once it is claimed.
	Granted Reason = "granted"
	// Renew ends a ticket whose Age and Calls have gone out of date. The room sends another.
	Renew Reason = "renew"
)

// KeepsTicket reports whether a ticket stays queued for the reason. A call would wait for only some of them.
func (r Reason) KeepsTicket() bool {
	return r.WorthWaiting() || r.Full() || r == NoAffinity || r == NotWarm || r == SoonFree
}

// GrantLasts is how long a slot is reserved for a call with a body of this size. It allows for 2 Mbit/s.
func GrantLasts(size int64) time.Duration {
	const bytesPerSecond = 256 << 10
	return time.Second + time.Duration(min(size/bytesPerSecond, 30))*time.Second
}

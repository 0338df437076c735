package journal

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
	"unique"
)

// Window is how far back traffic looks, if the journal reaches that far.
const Window = 10 * time.Second

// bandRatio is the width of a band of durations, and so twice the error of a percentile.
const bandRatio = 1.1

// Rate is how often events like one happen. Its Took is the middle of a band.
type Rate struct {
	Like      Event   `json:"like"`
	PerSecond float64 `json:"per_second"`
}

// rates needs mu to be held.
func (j *Journal) rates(now time.Time) (rates []Rate) {
	type band struct {
		kind unique.Handle[kind]
		took float64
	}
	counts, span, counted := map[band]int{}, time.Duration(0), 0
	for e := range j.newestFirst {
		age, took := time.Duration(now.UnixNano()-e.time), e.took
		if e.kind.Value().proxy == "" {
			age -= e.took
			took += e.held
		}
		if age > Window {
			break
		}
		span, counted = max(span, age), counted+1
		counts[band{e.kind, math.Round(math.Log(float64(took+1)) / math.Log(bandRatio))}]++
	}
	if counted < Kept || span <= 0 {
		span = Window
	}
	for b, count := range counts {
		like := entry{kind: b.kind, took: time.Duration(math.Pow(bandRatio, b.took))}
		rates = append(rates, Rate{like.event(), float64(count) / span.Seconds()})
	}
	return rates
}

// Traffic is what has happened lately. Rates are per second.
type Traffic struct {
	// Total is of what callers asked for, so a chain counts once. Tags and Flows count each of its steps.
	Total     Totals            `json:"total"`
	Tags      map[string]Totals `json:"tags"`
	Flows     []Flow            `json:"flows"`
	Functions []FunctionTraffic `json:"functions"`
}

// Totals are of the calls that have ended, those that Tappet turned away included.
type Totals struct {
	// Errors are among the Calls. Refused counts offers.
	Calls   float64 `json:"calls"`
	Errors  float64 `json:"errors"`
	Refused float64 `json:"refused"`
}

// Flow is the offers of one tag to one worker through one controller. With neither, Errors are the gateways' own.
type Flow struct {
	Tag        string `json:"tag"`
	Worker     string `json:"worker"`
	Controller string `json:"controller"`
	// Its Calls are only those that ran.
	Totals
}

// FunctionTraffic is the calls to one function. Its times are in nanoseconds, and include any wait in the gateway.
type FunctionTraffic struct {
	Name   string        `json:"name"`
	Calls  float64       `json:"calls"`
	Errors float64       `json:"errors"`
	P50    time.Duration `json:"p50"`
	P95    time.Duration `json:"p95"`
	// Asked leaves out the calls that were steps of a chain. Refusals are counted by tag, and not here.
	Asked Totals `json:"asked"`
}

// Sum adds up the rates of any number of journals.
func Sum(rates []Rate) Traffic {
	traffic := Traffic{Tags: map[string]Totals{}, Functions: []FunctionTraffic{}}
	flows, ended := map[Flow]Flow{}, map[string][]Rate{}
	for _, r := range rates {
		e, totals := r.Like, r.totals()
		if totals.Calls > 0 && e.Function != "" {
			ended[e.Function] = append(ended[e.Function], r)
		}
		if !e.isOfStep() || e.Refused != "" {
			traffic.Total = traffic.Total.plus(totals)
		}
		if e.isOfWholeChain() || totals == (Totals{}) {
			continue
		}
		traffic.Tags[e.Tag] = traffic.Tags[e.Tag].plus(totals)
		if e.IsFromProxy() {
			totals.Calls = 0
		}
		key := Flow{Tag: e.Tag, Worker: e.Worker, Controller: e.Controller}
		flow := cmp.Or(flows[key], key)
		flow.Totals = flow.plus(totals)
		flows[key] = flow
	}
	traffic.Flows = slices.AppendSeq([]Flow{}, maps.Values(flows))
	slices.SortFunc(traffic.Flows, func(a, b Flow) int {
		return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.Worker, b.Worker), cmp.Compare(a.Controller, b.Controller))
	})
	for _, name := range slices.Sorted(maps.Keys(ended)) {
		traffic.Functions = append(traffic.Functions, functionTraffic(name, ended[name]))
	}
	return traffic
}

func (t Totals) plus(other Totals) Totals {
	return Totals{t.Calls + other.Calls, t.Errors + other.Errors, t.Refused + other.Refused}
}

func (r Rate) totals() Totals {
	switch e := r.Like; {
	case e.Refused != "":
		return Totals{Refused: r.PerSecond}
	case e.Outcome == Requeued, e.Outcome == HungUp && e.breaksOff():
		// If a worker had the call, it has counted it.
		return Totals{}
	case e.Outcome == OK || e.Outcome == ClientError || e.Outcome == HungUp:
		return Totals{Calls: r.PerSecond}
	}
	return Totals{Calls: r.PerSecond, Errors: r.PerSecond}
}

func functionTraffic(name string, rates []Rate) FunctionTraffic {
	f := FunctionTraffic{Name: name}
	for _, r := range rates {
		totals := r.totals()
		f.Calls += totals.Calls
		f.Errors += totals.Errors
		if !r.Like.isOfStep() {
			f.Asked = f.Asked.plus(totals)
		}
	}
	slices.SortFunc(rates, func(a, b Rate) int { return cmp.Compare(a.Like.Took, b.Like.Took) })
	below := 0.0
	for _, r := range rates {
		if below < 0.50*f.Calls {
			f.P50 = r.Like.Took
		}
		if below < 0.95*f.Calls {
			f.P95 = r.Like.Took
		}
		below += r.PerSecond
	}
	return f
}

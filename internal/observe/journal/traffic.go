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
		age := time.Duration(now.UnixNano()-e.time) - e.took
		if age > Window {
			break
		}
		span, counted = max(span, age), counted+1
		counts[band{e.kind, math.Round(math.Log(float64(e.took+1)) / math.Log(bandRatio))}]++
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
	Flows     []Flow            `json:"flows"`
	Functions []FunctionTraffic `json:"functions"`
}

// Flow is the offers of one tag to one worker through one controller. With neither, Errors are the gateways' own.
type Flow struct {
	Tag        string `json:"tag"`
	Worker     string `json:"worker"`
	Controller string `json:"controller"`
	// Calls ran, Errors among them.
	Calls   float64 `json:"calls"`
	Errors  float64 `json:"errors"`
	Refused float64 `json:"refused"`
}

// FunctionTraffic is the calls that one function ran. Its times are from arrival at the worker, in nanoseconds.
type FunctionTraffic struct {
	Name   string        `json:"name"`
	Calls  float64       `json:"calls"`
	Errors float64       `json:"errors"`
	P50    time.Duration `json:"p50"`
	P95    time.Duration `json:"p95"`
}

// Sum adds up the rates of any number of journals.
func Sum(rates []Rate) Traffic {
	flows, ran := map[Flow]Flow{}, map[string][]Rate{}
	for _, r := range rates {
		key := Flow{Tag: r.Like.Tag, Worker: r.Like.Worker, Controller: r.Like.Controller}
		flow := cmp.Or(flows[key], key)
		switch {
		case r.Like.Refused != "":
			flow.Refused += r.PerSecond
		case r.Like.Worker != "":
			flow.Calls, ran[r.Like.Function] = flow.Calls+r.PerSecond, append(ran[r.Like.Function], r)
		}
		flow.Errors += r.errors()
		flows[key] = flow
	}
	traffic := Traffic{slices.AppendSeq([]Flow{}, maps.Values(flows)), []FunctionTraffic{}}
	slices.SortFunc(traffic.Flows, func(a, b Flow) int {
		return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.Worker, b.Worker), cmp.Compare(a.Controller, b.Controller))
	})
	for _, name := range slices.Sorted(maps.Keys(ran)) {
		traffic.Functions = append(traffic.Functions, functionTraffic(name, ran[name]))
	}
	return traffic
}

func (r Rate) errors() float64 {
	if r.Like.Refused != "" || r.Like.Outcome == OK || r.Like.Outcome == ClientError || r.Like.Outcome == HungUp {
		return 0
	}
	return r.PerSecond
}

func functionTraffic(name string, rates []Rate) FunctionTraffic {
	f := FunctionTraffic{Name: name}
	for _, r := range rates {
		f.Calls, f.Errors = f.Calls+r.PerSecond, f.Errors+r.errors()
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

package history

import (
	"slices"
	"strings"
)

// tight reports whether the route's worker can ever lack room for the call.
func (r route) tight() bool { return r.rule != Rule{} || r.worker.Slots < Ample }

// ended is when the run had done its work, or would have.
func (k *checker) ended(run Run) Time {
	if run.End == 0 {
		return run.At + k.history.Calls[run.Call].Work
	}
	return run.End
}

// coldUntil is when the run's instance was certainly ready.
func (k *checker) coldUntil(run Run) Time {
	if run.Born == 0 {
		return -Never
	}
	return min(run.At, k.cpu.after(run.Born, lag))
}

// slotHeld is when the run held a slot, which includes any wait for its instance to start.
func (k *checker) slotHeld(run Run) Span {
	if began := k.history.Calls[run.Call].From; began < k.coldUntil(run) {
		return Span{began, k.ended(run)}
	}
	return Span{run.At, k.ended(run)}
}

// padded adds the time on either side in which a worker may have counted a call that its witness did not.
func (k *checker) padded(s Span) Span {
	return Span{k.cpu.after(s.From, -Slack), k.cpu.after(s.To, Slack)}
}

// lack is when a worker had no slot for a call, or the call's rule did not hold there.
type lack struct {
	// seen goes by the witness. possible also allows for the moments around each run in which it holds a slot unseen.
	seen, possible spans
}

type roomKey struct {
	worker string
	rule   Rule
}

func (k *checker) noRoom(r route) lack {
	worker := r.worker.Label
	key := roomKey{worker, r.rule}
	if known, found := k.rooms[key]; found || !r.tight() {
		return known
	}
	var seen, possible []Span
	for _, run := range k.runsOn[worker] {
		seen = append(seen, k.slotHeld(run))
		possible = append(possible, k.padded(k.slotHeld(run)))
	}
	other := k.noCapacity(worker, r.rule)
	for _, f := range k.history.Faults {
		// Calls hold slots while they wait for an instance that is paused or dead, and no witness hears of them.
		if f.touchesInstanceOn(worker) {
			other = append(other, Span{f.From, f.To + lag})
		}
	}
	slots := r.worker.Slots
	if r.rule.Limit > 0 {
		slots = min(slots, r.rule.Limit)
	}
	if slots < Ample {
		other = append(other, k.strandedGrants()...)
	}
	affinity := k.noAffinity(worker, r.rule)
	k.rooms[key] = lack{
		seen:     merged(atLeast(slots, seen), affinity.seen, other),
		possible: merged(atLeast(slots, possible), affinity.possible, other),
	}
	return k.rooms[key]
}

// strandedGrants returns when a slot may have been reserved for a gateway that could not hear of it, or use it.
func (k *checker) strandedGrants() (stranded []Span) {
	layout := k.history.Layout
	for _, f := range k.history.Faults {
		silences := func(proxy Member) bool {
			return f.Effect == Freezes && f.touches(proxy.Label) ||
				f.Effect == Cuts && f.touches(Link(proxy.Label), Link(proxy.Zone))
		}
		stopsRoom := func(gateway Member) bool { return f.Effect == Stalls && f.touches(gateway.Label) }
		if slices.ContainsFunc(slices.Concat(layout.Gateways, layout.Controllers), silences) ||
			slices.ContainsFunc(layout.Gateways, stopsRoom) {
			stranded = append(stranded, Span{f.From, min(f.Mended+lag, k.timers.after(f.Struck, reservedForGone))})
		}
	}
	return stranded
}

func (k *checker) noAffinity(worker string, rule Rule) lack {
	tag, shunned := strings.CutPrefix(rule.Affinity, "!")
	if tag == "" {
		return lack{}
	}
	running := k.presence(worker, tag)
	if shunned {
		return lack{running.seen, running.possible}
	}
	absent := running.certain.gaps(always)
	return lack{absent, absent}
}

func (k *checker) noCapacity(worker string, rule Rule) spans {
	if rule.Capacity == 0 {
		return nil
	}
	return k.readings(worker, func(percent int) bool { return percent < rule.Capacity }).gaps(always)
}

// readings returns when the invoker had certainly heard of such a load, and of no other since.
func (k *checker) readings(worker string, such func(percent int) bool) (heard spans) {
	all := k.history.Readings[worker]
	for i, reading := range all {
		if !such(reading.Percent) {
			continue
		}
		holds := Span{reading.At, reading.At + readingHolds}
		if i+1 < len(all) {
			holds.To = min(holds.To, all[i+1].At)
		}
		heard = append(heard, holds)
	}
	heard = merged(heard)
	for i := range heard {
		heard[i].From = k.cpu.after(heard[i].From, lag)
	}
	return merged(heard)
}

// presence is when a worker was running calls of one tag: for certain, by its witness, and at the very most.
type presence struct{ certain, seen, possible spans }

type tagKey struct{ worker, tag string }

func (k *checker) presence(worker, tag string) presence {
	key := tagKey{worker, tag}
	if known, found := k.tags[key]; found {
		return known
	}
	var p presence
	for number, call := range k.history.Calls {
		if call.Tag != tag {
			continue
		}
		// One that failed may have been admitted anywhere.
		if call.Outcome != Served {
			p.possible = append(p.possible, Span{call.From, call.To + lag})
		}
		for _, run := range k.runsOf[number] {
			if run.Worker != worker {
				continue
			}
			p.seen = append(p.seen, k.slotHeld(run))
			p.possible = append(p.possible, k.padded(k.slotHeld(run)))
			// The invoker frees the slot of a call that it has lost, even if the function goes on.
			if call.Outcome == Served && len(k.runsOf[number]) == 1 {
				p.certain = append(p.certain, Span{run.At, run.At + call.Work})
			}
		}
	}
	k.tags[key] = presence{merged(p.certain), merged(p.seen), merged(p.possible)}
	return k.tags[key]
}

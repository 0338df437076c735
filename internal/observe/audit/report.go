package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Report answers a Query for the whole system.
type Report struct {
	Query
	Until time.Time `json:"until"`
	// Complete says that there is no gap. Otherwise the counts are only the least that ran.
	Complete bool `json:"complete"`
	// Zones adds the counts up.
	Zones  map[string]int64 `json:"zones"`
	Counts []Count          `json:"counts"`
	Gaps   []Gap            `json:"gaps"`
	Stops  []Gap            `json:"stops"`
	// Versions were in force during the period, oldest first, as far as the history reaches.
	Versions []Version `json:"versions"`
}

// Version is a release, from when it was stored.
type Version struct {
	Version int64     `json:"version"`
	Since   time.Time `json:"since"`
	By      string    `json:"by,omitempty"`
}

// NewReport puts together the records and rolls that could be had. Whoever is on a roll and has no record is a gap.
func NewReport(query Query, now time.Time, records []Record, rolls []Roll) Report {
	r := Report{Query: query, Until: now, Zones: map[string]int64{}, Counts: []Count{}, Gaps: []Gap{}, Stops: []Gap{}}
	workers, wholeSince := r.readRolls(rolls)
	r.addGap(Gap{
		Until: wholeSince, Reason: "no control plane knows which workers there were, so some may have left since",
	})
	byWorker := bestRecords(records)
	for label, record := range byWorker {
		presence, isOnRoll := workers[label]
		first := presence.First
		if !isOnRoll || !first.After(wholeSince) {
			first = time.Time{}
		}
		record.Gaps = append(record.Gaps, Gap{From: first, Until: record.Begins, Reason: "its record does not reach back"})
		r.addRecord(record, presence.Zone)
	}
	for label, presence := range workers {
		gap := Gap{Worker: label, Zone: presence.Zone, From: presence.First, Until: presence.Last}
		_, answered := byWorker[label]
		switch {
		case presence.Direct:
			gap.Reason = "a direct worker has no invoker to keep a record"
		case !answered:
			gap.Reason = "it gave no record: it is down, cut off, gone or of the first release"
		default:
			continue
		}
		r.addGap(gap)
	}
	r.sort()
	r.Complete = len(r.Gaps) == 0
	return r
}

// bestRecords keeps the longer record where two processes have one label. They may have read the same files.
func bestRecords(records []Record) map[string]Record {
	best := map[string]Record{}
	for _, record := range records {
		if other, doubled := best[record.Worker]; doubled {
			from := later(record.Begins, other.Begins)
			if other.Begins.Before(record.Begins) {
				record = other
			}
			const reason = "two processes answered under its label, and only one is counted"
			record.Gaps = append(record.Gaps, Gap{From: from, Until: from.Add(Kept), Reason: reason})
		}
		best[record.Worker] = record
	}
	return best
}

// readRolls returns every worker that any roll has, and from when on there can be no others.
func (r *Report) readRolls(rolls []Roll) (workers map[string]Presence, wholeSince time.Time) {
	workers = map[string]Presence{}
	peers := map[string]Presence{}
	wholeSince = r.Until
	for _, roll := range rolls {
		if roll.Begins.Before(wholeSince) {
			wholeSince = roll.Begins
		}
		widen(workers, roll.Workers)
		widen(peers, roll.Peers)
	}
	for _, roll := range rolls {
		delete(peers, roll.Plane)
	}
	for _, label := range slices.Sorted(maps.Keys(peers)) {
		r.addGap(Gap{
			From: peers[label].First, Until: peers[label].Last,
			Reason: fmt.Sprintf("the control plane %s did not say which workers it has seen", label),
		})
	}
	return workers, wholeSince
}

func widen(all, more map[string]Presence) {
	for name, p := range more {
		if known, found := all[name]; found {
			p.First = earlier(p.First, known.First)
			p.Last = later(p.Last, known.Last)
			p.Direct = p.Direct || known.Direct
		}
		all[name] = p
	}
}

func (r *Report) addRecord(record Record, zone string) {
	for _, count := range record.Counts {
		count.Worker = record.Worker
		r.Counts = append(r.Counts, count)
		r.Zones[count.Zone] += count.Calls
	}
	for _, gap := range record.Gaps {
		gap.Worker, gap.Zone = record.Worker, zone
		r.addGap(gap)
	}
	for _, stop := range record.Stops {
		stop.Worker, stop.Zone = record.Worker, zone
		if stop, isInPeriod := r.clip(stop); isInPeriod {
			r.Stops = append(r.Stops, stop)
		}
	}
}

func (r *Report) addGap(gap Gap) {
	if gap, isInPeriod := r.clip(gap); isInPeriod {
		r.Gaps = append(r.Gaps, gap)
	}
}

func (r *Report) clip(gap Gap) (Gap, bool) {
	gap.From = later(gap.From, r.Since)
	gap.Until = earlier(gap.Until, r.Until)
	return gap, gap.From.Before(gap.Until)
}

func (r *Report) sort() {
	slices.SortFunc(r.Counts, func(a, b Count) int {
		return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Worker, b.Worker), a.Hour.Compare(b.Hour),
			cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Version, b.Version),
			cmp.Compare(a.Revision, b.Revision))
	})
	for _, gaps := range [][]Gap{r.Gaps, r.Stops} {
		slices.SortStableFunc(gaps, func(a, b Gap) int {
			return cmp.Or(cmp.Compare(a.Worker, b.Worker), a.From.Compare(b.From))
		})
	}
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// Package roster tracks who is connected, to this control plane and to its peers, and derives the topology from that.
//
// A Roster is a state machine with no I/O, clock or lock. Its owner feeds it events, and Refresh returns an immutable
// View. Compose lays a view over what discovery found.
package roster

import (
	"maps"
	"slices"
	"time"

	"tappet/discovery"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/xds"
)

const (
	// RelinkGrace covers a member's move to another control plane, or this one's restart.
	RelinkGrace = 5 * time.Second
	// A member that left in good order is remembered until discovery has surely heard. One that vanished may come back.
	rememberLeavers = 30 * time.Second
	rememberOthers  = 10 * time.Minute
	// RefreshEvery is how often the owner must call Refresh. A gap of more than twice that counts as a pause of this
	// process, during which nobody could have been heard, so it makes nobody look gone.
	RefreshEvery = 250 * time.Millisecond
)

// StreamID names one member's stream to this control plane. Later streams have higher ids.
type StreamID int64

// Roster is not safe for concurrent use.
type Roster struct {
	// local has the latest report on each of our streams.
	local      map[StreamID]*link.Report
	proxies    []xds.ProxyStatus
	peers      map[string]*Peer
	rejections map[admin.Problem]time.Time
	// forgotten has the members to drop at the next refresh.
	forgotten []Key
	// arrivals counts the processes that have been seen.
	arrivals int64
	last     View
	// membersCurrent and proxiesCurrent say that those parts of last still hold, but for replaced reports.
	membersCurrent, proxiesCurrent bool
	// replaced has the reports that their streams have followed with another since the last refresh.
	replaced map[*link.Report]StreamID
}

// New returns a roster that remembers the members from before a restart, which gives them time to come back.
func New(remembered discovery.Topology) *Roster {
	r := &Roster{local: map[StreamID]*link.Report{}, peers: map[string]*Peer{}}
	r.replaced = map[*link.Report]StreamID{}
	r.rejections = map[admin.Problem]time.Time{}
	r.last.Members = map[Key]Sighting{}
	for role, m := range Members(&remembered) {
		if m.Address != "" {
			report := &link.Report{Role: role, Profile: m.Profile, Address: m.Address, Ready: m.Healthy}
			r.last.Members[KeyOf(role, *m)] = Sighting{Report: report}
		}
	}
	return r
}

// Connect records a new stream, with its first report. Nobody may change a report afterwards.
func (r *Roster) Connect(stream StreamID, first *link.Report) {
	r.local[stream] = first
	r.membersCurrent = false
}

// Report records a later report, unless the stream has ended meanwhile.
func (r *Roster) Report(stream StreamID, report *link.Report) {
	earlier := r.local[stream]
	if earlier == nil {
		return
	}
	r.local[stream] = report
	r.replaced[earlier] = stream
	r.membersCurrent = r.membersCurrent && KeyOfReport(earlier) == KeyOfReport(report) && composeAlike(earlier, report)
}

// Disconnect records the end of a stream.
func (r *Roster) Disconnect(stream StreamID) {
	delete(r.local, stream)
	r.membersCurrent = false
}

// SetProxies records the Envoys that have an xDS stream to this control plane.
func (r *Roster) SetProxies(proxies []xds.ProxyStatus) {
	r.proxies = proxies
	r.proxiesCurrent = false
}

// SetPeer records what a peer has shared. Nil means that the stream from it has ended.
func (r *Roster) SetPeer(address string, peer *Peer) {
	r.membersCurrent = false
	r.proxiesCurrent = false
	if peer == nil {
		delete(r.peers, address)
	} else {
		r.peers[address] = peer
	}
}

const (
	maxRejections  = 20
	rejectionLasts = 30 * time.Second
)

// Reject records why a connection was rejected, and reports whether that is new. A process that keeps trying is
// therefore logged once, and listed for as long as it tries.
func (r *Roster) Reject(why admin.Problem, now time.Time) (isNew bool) {
	_, known := r.rejections[why]
	if !known && len(r.rejections) >= maxRejections {
		return false
	}
	r.rejections[why] = now
	return !known
}

// Refresh returns the roster as it stands now.
func (r *Roster) Refresh(now time.Time) View {
	maps.DeleteFunc(r.rejections, func(_ admin.Problem, at time.Time) bool { return now.Sub(at) > rejectionLasts })
	view := r.last
	view.Time = now
	view.Peers = maps.Clone(r.peers)
	view.Rejections = slices.Collect(maps.Keys(r.rejections))
	if !r.proxiesCurrent {
		view.Proxies = r.sightProxies()
		view.LocalProxies = r.proxies
		r.proxiesCurrent = true
	}
	if !r.membersCurrent || len(r.forgotten) > 0 {
		r.sightMembers(&view)
	} else if len(r.replaced) > 0 {
		r.replaceReports(&view)
	}
	clear(r.replaced)
	r.last = view
	return view
}

// replaceReports is sightMembers for when only acks and load have changed, as they do thousands of times a second.
func (r *Roster) replaceReports(view *View) {
	view.Members = maps.Clone(view.Members)
	view.LocalMembers = slices.Clone(view.LocalMembers)
	for i, earlier := range view.LocalMembers {
		stream, isReplaced := r.replaced[earlier]
		if !isReplaced {
			continue
		}
		view.LocalMembers[i] = r.local[stream]
		key := KeyOfReport(earlier)
		if s := view.Members[key]; s.Report == earlier {
			s.Report = r.local[stream]
			view.Members[key] = s
		}
	}
}

func (r *Roster) sightMembers(view *View) {
	view.Members = make(map[Key]Sighting, len(r.last.Members))
	view.LocalMembers = slices.Grow([]*link.Report(nil), len(r.local))
	for _, address := range slices.Sorted(maps.Keys(r.peers)) {
		for _, report := range r.peers[address].Members {
			r.sight(view.Members, report, true)
		}
	}
	for _, stream := range slices.Sorted(maps.Keys(r.local)) {
		view.LocalMembers = append(view.LocalMembers, r.local[stream])
		r.sight(view.Members, r.local[stream], false)
	}
	linked := len(view.Members)
	r.keepAbsent(view.Members, view.Time)
	// An absence grows with no event.
	r.membersCurrent = len(view.Members) == linked
	if !maps.EqualFunc(view.Members, r.last.Members, Sighting.composesAlike) ||
		view.sharedProtocol() != r.last.sharedProtocol() {
		view.Revision++
	}
}

// sight records a report from a member that has a link. If it has several, the latest process counts.
func (r *Roster) sight(members map[Key]Sighting, report *link.Report, remote bool) {
	key := KeyOfReport(report)
	if other, seen := members[key]; seen && report.Started.Before(other.Started) {
		return
	}
	// A member that is remembered from before our restart has no start time, and keeps its place.
	earlier, known := r.last.Members[key]
	arrival := earlier.arrival
	if !known || !earlier.Started.IsZero() && !earlier.Started.Equal(report.Started) {
		r.arrivals++
		arrival = r.arrivals
	}
	members[key] = Sighting{Report: report, Linked: true, Remote: remote, arrival: arrival}
}

// keepAbsent adds the members that have no link, for as long as they are remembered.
func (r *Roster) keepAbsent(members map[Key]Sighting, now time.Time) {
	elapsed := min(now.Sub(r.last.Time), 2*RefreshEvery)
	for key, s := range r.last.Members {
		if members[key].Linked || slices.Contains(r.forgotten, key) {
			continue
		}
		if !s.Linked && !r.last.Time.IsZero() {
			s.Absence += elapsed
		}
		s.Linked = false
		if s.Absence <= rememberLeavers || !s.Leaving && s.Absence <= rememberOthers {
			members[key] = s
		}
	}
	r.forgotten = nil
}

func (r *Roster) sightProxies() map[Key][]ProxySighting {
	proxies := make(map[Key][]ProxySighting, len(r.last.Proxies))
	add := func(statuses []xds.ProxyStatus, remote bool) {
		for _, status := range statuses {
			key := KeyOfProxy(status)
			proxies[key] = append(proxies[key], ProxySighting{status, remote})
		}
	}
	for _, peer := range r.peers {
		add(peer.Proxies, true)
	}
	add(r.proxies, false)
	return proxies
}

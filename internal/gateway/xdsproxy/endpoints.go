package xdsproxy

import (
	"context"
	"iter"
	"net"
	"slices"
	"strconv"
	"sync"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/structpb"

	"tappet/internal/protocol/node"
)

// Endpoints keeps the legs that Envoy holds, and marks as unhealthy the endpoints that its first round should skip.
// Tickets still reach those, so a member that is only slow loses no call by it.
type Endpoints struct {
	ctx     context.Context
	options Options
	// changed has a value when dirty may have grown.
	changed chan struct{}

	mu   sync.Mutex
	legs map[string]*discoveryv3.Resource
	// members are those that we ping, by address, and watched has their addresses by leg.
	members map[string]*member
	watched map[string][]string
	// full counts the reasons to skip all of a leg.
	full map[string]int
	// dirty has the legs that Envoy should be sent again, and touched all that it ever was.
	dirty, touched map[string]bool
}

type member struct {
	legs   map[string]bool
	stop   context.CancelFunc
	silent bool
	// failing is a control plane's last word on it.
	failing bool
}

func newEndpoints(ctx context.Context, options Options) *Endpoints {
	return &Endpoints{
		ctx:     ctx,
		options: options,
		changed: make(chan struct{}, 1),
		legs:    map[string]*discoveryv3.Resource{},
		members: map[string]*member{},
		watched: map[string][]string{},
		full:    map[string]int{},
		dirty:   map[string]bool{},
		touched: map[string]bool{},
	}
}

// Skip has the first round skip these legs, until undo is called. Neither blocks.
func (e *Endpoints) Skip(legs []string) (undo func()) {
	count := func(change int) {
		e.mu.Lock()
		defer e.mu.Unlock()
		for _, leg := range legs {
			if e.full[leg] += change; e.full[leg] == 0 {
				delete(e.full, leg)
			}
			e.resend(leg)
		}
	}
	count(1)
	return func() { count(-1) }
}

// Silent reports whether the member at an address has stopped answering pings.
func (e *Endpoints) Silent(address string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.silent(address)
}

func (e *Endpoints) silent(address string) bool {
	m := e.members[address]
	return m != nil && m.silent
}

func (e *Endpoints) resend(leg string) {
	if e.legs[leg] == nil {
		return
	}
	e.dirty[leg] = true
	e.touched[leg] = true
	select {
	case e.changed <- struct{}{}:
	default:
	}
}

func (e *Endpoints) requested(r *request, first bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, leg := range r.GetResourceNamesUnsubscribe() {
		e.forget(leg)
	}
	if !first {
		return
	}
	for leg := range e.legs {
		if r.GetInitialResourceVersions()[leg] == "" {
			e.forget(leg)
		} else if e.touched[leg] {
			// Our last word on it may have been lost with the stream.
			e.resend(leg)
		}
	}
}

func (e *Endpoints) forget(leg string) {
	for _, address := range e.watched[leg] {
		m := e.members[address]
		if delete(m.legs, leg); len(m.legs) == 0 {
			m.stop()
			delete(e.members, address)
		}
	}
	delete(e.watched, leg)
	delete(e.legs, leg)
	delete(e.dirty, leg)
	delete(e.touched, leg)
}

// pass notes a control plane's response, and adds our marks to it.
func (e *Endpoints) pass(r *response) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, leg := range r.GetResources() {
		e.note(leg)
	}
	for i, leg := range r.GetResources() {
		r.Resources[i] = e.marked(leg)
	}
}

func (e *Endpoints) note(leg *discoveryv3.Resource) {
	for address, endpoint := range watchable(decodeLeg(leg)) {
		e.watch(leg.GetName(), address, endpoint)
		m, failing := e.members[address], endpoint.GetHealthStatus() != corev3.HealthStatus_HEALTHY
		if borrows(leg) || m.failing == failing {
			continue
		}
		m.failing = failing
		for name := range m.legs {
			if borrows(e.legs[name]) {
				e.resend(name)
			}
		}
	}
	e.legs[leg.GetName()] = leg
}

func borrows(leg *discoveryv3.Resource) bool { return leg.GetVersion() == node.BorrowedHealth }

func (e *Endpoints) takeChanged() (legs []*discoveryv3.Resource) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for name := range e.dirty {
		legs = append(legs, e.marked(e.legs[name]))
	}
	clear(e.dirty)
	return legs
}

// marked keeps the version, which is all that a control plane later learns of what Envoy holds.
func (e *Endpoints) marked(leg *discoveryv3.Resource) *discoveryv3.Resource {
	full := e.full[leg.GetName()] > 0
	avoided := func(address string) bool { return e.silent(address) || borrows(leg) && e.members[address].failing }
	if !full && !slices.ContainsFunc(e.watched[leg.GetName()], avoided) {
		return leg
	}
	assignment := decodeLeg(leg)
	for address, endpoint := range watchable(assignment) {
		if endpoint.GetHealthStatus() == corev3.HealthStatus_HEALTHY && (full || avoided(address)) {
			endpoint.HealthStatus = corev3.HealthStatus_UNHEALTHY
		}
	}
	body, err := anypb.New(assignment)
	if err != nil {
		return leg
	}
	e.touched[leg.GetName()] = true
	return &discoveryv3.Resource{Name: leg.GetName(), Version: leg.GetVersion(), Resource: body}
}

// decodeLeg leaves it to Envoy to reject what cannot be read.
func decodeLeg(leg *discoveryv3.Resource) *endpointv3.ClusterLoadAssignment {
	assignment := new(endpointv3.ClusterLoadAssignment)
	_ = leg.GetResource().UnmarshalTo(assignment)
	return assignment
}

func watchable(assignment *endpointv3.ClusterLoadAssignment) iter.Seq2[string, *endpointv3.LbEndpoint] {
	return func(yield func(string, *endpointv3.LbEndpoint) bool) {
		for _, locality := range assignment.GetEndpoints() {
			for _, endpoint := range locality.GetLbEndpoints() {
				socket := endpoint.GetEndpoint().GetAddress().GetSocketAddress()
				address := net.JoinHostPort(socket.GetAddress(), strconv.Itoa(int(socket.GetPortValue())))
				if fieldOf(endpoint, node.WatchField).GetBoolValue() && !yield(address, endpoint) {
					return
				}
			}
		}
	}
}

func fieldOf(endpoint *endpointv3.LbEndpoint, name string) *structpb.Value {
	return endpoint.GetMetadata().GetFilterMetadata()[node.Metadata].GetFields()[name]
}

// Package ads speaks delta xDS to one Envoy, and changes its configuration in an order that drops no call.
package ads

import (
	"strconv"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"

	"tappet/xds/internal/resources"
)

// ledger records what one proxy was sent of one type of resource, and what it acked or rejected.
type ledger struct {
	typeURL string
	send    func(*discoveryv3.DeltaDiscoveryResponse)

	// open is set by the proxy's first request, and answered by our first response.
	open, answered bool
	subscribed     map[string]bool
	// held has the versions that the proxy holds, or will once it has read what was sent.
	held map[string]string
	// pending has the names in each response that awaits an answer, by nonce.
	pending map[string][]string
	// rejected has the proxy's reason for each name in a response that it refused.
	rejected map[string]string
	nonce    int
	// outdated is the nonce of the last response that was made for an earlier snapshot.
	outdated int
}

func newLedger(typeURL string, send func(*discoveryv3.DeltaDiscoveryResponse)) *ledger {
	return &ledger{
		typeURL:    typeURL,
		send:       send,
		subscribed: map[string]bool{},
		held:       map[string]string{},
		pending:    map[string][]string{},
		rejected:   map[string]string{},
	}
}

// receive takes a request, which may at once subscribe, and accept or reject a response.
func (l *ledger) receive(request *discoveryv3.DeltaDiscoveryRequest) {
	l.open = true
	for _, name := range request.GetResourceNamesUnsubscribe() {
		delete(l.subscribed, name)
		l.forget(name)
	}
	for _, name := range request.GetResourceNamesSubscribe() {
		l.subscribed[name] = true
		l.forget(name)
	}
	for name, version := range request.GetInitialResourceVersions() {
		l.held[name] = version
	}
	if request.GetErrorDetail() != nil {
		l.reject(request.GetResponseNonce(), request.GetErrorDetail().GetMessage())
	}
	delete(l.pending, request.GetResponseNonce())
}

// reject does not hold a late answer against the snapshot that has come since, which may be the cure.
func (l *ledger) reject(nonce, reason string) {
	number, _ := strconv.Atoi(nonce)
	for _, name := range l.pending[nonce] {
		if number > l.outdated {
			l.rejected[name] = reason
		} else if _, held := l.held[name]; held {
			l.held[name] = rejectedVersion
		}
	}
}

// rejectedVersion matches no resource's version.
const rejectedVersion = "rejected"

func (l *ledger) forget(name string) {
	delete(l.held, name)
	delete(l.rejected, name)
}

// missing returns those of want that the proxy does not hold.
func (l *ledger) missing(want []resources.Resource) []resources.Resource {
	var missing []resources.Resource
	for _, r := range want {
		if l.held[r.Name] != r.Version {
			missing = append(missing, r)
		}
	}
	return missing
}

// push sends a change. An empty one is sent only as the first answer, which Envoy waits for.
func (l *ledger) push(changed []resources.Resource, removed []string) {
	if len(changed)+len(removed) == 0 && l.answered {
		return
	}
	l.answered = true
	l.nonce++
	response := &discoveryv3.DeltaDiscoveryResponse{
		TypeUrl: l.typeURL, Nonce: strconv.Itoa(l.nonce), RemovedResources: removed,
	}
	var names []string
	for _, r := range changed {
		response.Resources = append(response.Resources,
			&discoveryv3.Resource{Name: r.Name, Version: r.Version, Resource: r.Body})
		names = append(names, r.Name)
		l.forget(r.Name)
		l.held[r.Name] = r.Version
	}
	for _, name := range removed {
		l.forget(name)
	}
	l.pending[response.Nonce] = names
	l.send(response)
}

func (l *ledger) allAcked() bool { return len(l.pending) == 0 }

// accepted reports whether the proxy has acknowledged all of want, once it has been pushed.
func (l *ledger) accepted(want []resources.Resource) bool {
	for _, r := range want {
		if _, rejected := l.rejected[r.Name]; rejected || l.held[r.Name] != r.Version {
			return false
		}
	}
	return l.allAcked()
}

// retry makes rejected resources count as outdated, so that they are sent again or removed.
func (l *ledger) retry() {
	for name := range l.rejected {
		l.held[name] = rejectedVersion
	}
	l.outdated = l.nonce
	clear(l.rejected)
}

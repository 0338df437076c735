package catalog

import (
	"fmt"
	"strings"

	"github.com/hashicorp/consul/api"

	"tappet/discovery"
	"tappet/discovery/consul/internal/meta"
	"tappet/internal/spec"
)

// instance is one usable registration.
type instance struct {
	discovery.Member
	id      instanceID
	created uint64
	// unconfirmed is set while the instance is held, or its feed is failing.
	unconfirmed bool
	// held is set when it is kept against what Consul says, or comes from disk.
	held bool
}

type instanceID struct{ datacenter, node, service string }

func (id instanceID) String() string {
	return fmt.Sprintf("service %q on node %q in %s", id.service, id.node, id.datacenter)
}

// answer is what one datacenter says about one service. It is immutable.
type answer struct {
	instances map[instanceID]instance
	problems  []string
}

func answerOf(role spec.Role, foreign bool, entries []*api.ServiceEntry, dns *dnsCache) answer {
	a := answer{instances: make(map[instanceID]instance, len(entries))}
	for _, entry := range entries {
		found, err := instanceOf(role, foreign, entry, dns)
		if err != nil {
			a.problems = append(a.problems, fmt.Sprintf("%s is left out: %v", found.id, err))
			continue
		}
		a.instances[found.id] = found
	}
	return a
}

func instanceOf(role spec.Role, foreign bool, entry *api.ServiceEntry, dns *dnsCache) (found instance, err error) {
	found.id = instanceID{entry.Node.Datacenter, entry.Node.Node, entry.Service.ID}
	found.created = entry.Service.CreateIndex
	found.Healthy = true
	for _, check := range entry.Checks {
		switch {
		// Consul shows maintenance mode as a critical check.
		case check.CheckID == api.NodeMaint || strings.HasPrefix(check.CheckID, api.ServiceMaintPrefix):
			found.Draining = true
		case check.Status == api.HealthCritical:
			found.Healthy = false
		}
	}
	if role != spec.RoleControl && !foreign {
		if found.Profile, err = meta.Profile(role, entry.Service.Meta); err != nil {
			return found, err
		}
	}
	if found.Address, err = dns.addressOf(entry); err == nil && foreign {
		found.Profile, err = foreignProfile(entry, found.Address)
	}
	return found, err
}

// losses returns the instances of before that have vanished from a, and those that have turned critical.
func (a answer) losses(before answer) (vanished, failed []instance) {
	for id, old := range before.instances {
		if now, present := a.instances[id]; !present {
			vanished = append(vanished, old)
		} else if old.Healthy && !now.Healthy {
			failed = append(failed, old)
		}
	}
	return vanished, failed
}

// doubtful returns the losses since before that look more like a fault of Consul than like the truth.
// After an outage that is all of them, since members need a moment to register and send a heartbeat again.
func (a answer) doubtful(before answer, afterOutage bool) []instance {
	vanished, failed := a.losses(before)
	var doubts []instance
	sharp := len(vanished) >= 2 && 2*len(vanished) >= len(before.instances)
	if afterOutage || sharp || len(a.instances) == 0 {
		doubts = vanished
	}
	if afterOutage || !a.anyHealthy() {
		doubts = append(doubts, failed...)
	}
	return doubts
}

func (a answer) anyHealthy() bool {
	for _, found := range a.instances {
		if found.Healthy {
			return true
		}
	}
	return false
}

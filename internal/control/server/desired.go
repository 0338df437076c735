package server

import (
	"reflect"
	"time"

	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/xds"
)

// desiredSender remembers what one member has been sent, so that it is sent only what changed.
type desiredSender struct {
	conn memberConn
	// sent is the last desired state, without its catalog, picks, secrets and revocations.
	sent link.DesiredState
	// These are set for a gateway that needs a catalog: the content hash of the one that it holds,
	// and the generation of its picks.
	gatewayCatalogID string
	picksConfig      *xds.Config
	picks            map[string]*node.PickTree
}

func (d *desiredSender) send(state *snapshot.Snapshot, report *link.Report, evenIfUnchanged bool) error {
	desired, catalog := state.Desired(report)
	isGateway := report.Role == spec.RoleGateway
	switch {
	case desired.Generation == "":
		// The member ignores such a message, and so keeps its catalog.
		desired.CatalogID = d.sent.CatalogID
	case isGateway && catalog != nil:
		d.compilePicks(state.Rollout.Generation.Config, report.Profile.Zone)
		if len(d.picks) > 0 {
			desired.Latencies = state.Latencies()
		}
	default:
		*d = desiredSender{conn: d.conn, sent: d.sent}
	}
	if !evenIfUnchanged && (reflect.DeepEqual(desired, d.sent) || d.canWait(desired, state, report)) {
		return nil
	}
	message := desired
	if catalog != nil && desired.CatalogID != d.sent.CatalogID {
		heldID := d.sent.CatalogID
		if isGateway {
			heldID = d.gatewayCatalogID
			d.gatewayCatalogID = catalog.ID
			message.QueueConfig = state.QueueConfigFor(report)
		}
		message.EncodedCatalog = catalog.Encode(heldID, d.sent.CatalogID)
		message.Picks = d.picks
	}
	switch {
	case desired.AccessID == "" || desired.AccessID == d.sent.AccessID:
	case isGateway:
		for _, trigger := range state.QueueConfigFor(report).Triggers {
			message.Secrets = append(message.Secrets, state.Keyring.Secrets(trigger.SecretIDs())...)
		}
	default:
		message.Secrets = state.Keyring.Secrets(catalog.SecretIDs())
		message.Revoked = state.Keyring.Revoked
	}
	d.sent = desired
	return d.conn.Send(&message)
}

func (d *desiredSender) heartbeat() time.Duration {
	if d.sent.SlowHeartbeat {
		return link.SlowHeartbeat
	}
	return link.Heartbeat
}

// canWait reports whether a worker would only learn of a rollout that needs nothing of it. It then hears when that is
// complete, or with its next heartbeat, so that the members which the rollout waits for come first.
func (d *desiredSender) canWait(desired link.DesiredState, state *snapshot.Snapshot, report *link.Report) bool {
	if report.Role != spec.RoleWorker || d.sent.Generation == "" || desired.CatalogID == "" || state.Rollout.Done() {
		return false
	}
	desired.Generation = d.sent.Generation
	desired.Version = d.sent.Version
	return reflect.DeepEqual(desired, d.sent) &&
		state.Rollout.Participant(roster.KeyOfReport(report), state.Rollout.Generation, state.Fleet).Acked
}

// compilePicks may take long. It holds up only this stream, and others that want the same zone.
func (d *desiredSender) compilePicks(config *xds.Config, zone string) {
	if config != d.picksConfig {
		d.picks = config.PicksAfter(d.picksConfig, zone)
		d.picksConfig = config
	}
}

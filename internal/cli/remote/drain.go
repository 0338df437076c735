package remote

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/protocol/admin"
)

func drainCommand() *cobra.Command {
	return markCommand(true, "drain",
		"Send no new calls to a worker, a controller or a zone, and wait for its running calls")
}

func undrainCommand() *cobra.Command {
	return markCommand(false, "undrain", "Use a drained worker, controller or zone again")
}

func markCommand(drained bool, verb, short string) *cobra.Command {
	var timeout time.Duration
	named := map[admin.Kind]*string{}
	cmd := remote(&cobra.Command{
		Use: verb + " [NAME]", Short: short, Args: cobra.MaximumNArgs(1),
	}, func(s session, args []string) error {
		var requests []admin.Drain
		for _, name := range args {
			requests = append(requests, admin.Drain{Name: name, Drained: drained})
		}
		for kind, name := range named {
			if *name != "" {
				requests = append(requests, admin.Drain{Kind: kind, Name: *name, Drained: drained})
			}
		}
		if len(requests) != 1 {
			return command.Usagef("name one worker, controller or zone")
		}
		request, err := s.client.Drain(s.Context(), requests[0])
		if err != nil {
			return err
		}
		if err := awaitDrain(s, request, timeout); err != nil {
			return err
		}
		return s.report(request, func() { fmt.Fprintf(s.OutOrStdout(), "%sed %s %s\n", verb, request.Kind, request.Name) })
	})
	for _, kind := range []admin.Kind{admin.KindWorker, admin.KindController, admin.KindZone} {
		named[kind] = cmd.Flags().String(string(kind), "", "the "+string(kind)+", where NAME alone could mean two things")
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 5*time.Minute, "how long to wait; 0 returns at once")
	return cmd
}

func awaitDrain(s session, request admin.Drain, timeout time.Duration) error {
	for deadline := time.Now().Add(timeout); timeout > 0; time.Sleep(20 * time.Millisecond) {
		status, err := s.client.Status(s.Context())
		if err != nil {
			return err
		}
		pending := pendingDrain(status, request)
		if len(pending) == 0 {
			break
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the %s %s is marked, but after %s: %s",
				request.Kind, request.Name, timeout, strings.Join(pending, "; "))
		}
	}
	return nil
}

func pendingDrain(status admin.Status, request admin.Drain) (pending []string) {
	marked := map[admin.Kind][]string{
		admin.KindWorker: status.Marks.DrainedWorkers, admin.KindController: status.Marks.DrainedControllers, admin.KindZone: status.Marks.DrainedZones,
	}[request.Kind]
	if slices.Contains(marked, request.Name) != request.Drained || !status.Settled {
		return append([]string{"the change has not reached every gateway"}, gatewaysBehind(status)...)
	}
	for role, m := range status.Members() {
		meant := role == string(request.Kind) && m.Label == request.Name ||
			request.Kind == admin.KindZone && m.Zone == request.Name
		if request.Drained && meant && role != "gateway" && m.Connected && !m.Idle {
			pending = append(pending, fmt.Sprintf("the %s %s still has calls", role, m.Label))
		}
	}
	return pending
}

func gatewaysBehind(status admin.Status) (behind []string) {
	for _, g := range status.Gateways {
		switch {
		case g.Current || !g.Serving:
		case g.Rejected != "":
			behind = append(behind, fmt.Sprintf("the gateway %s rejected it: %s", g.Label, command.Printable(g.Rejected)))
		case g.Left:
			behind = append(behind, fmt.Sprintf("the gateway %s is left as it is until the next apply", g.Label))
		default:
			behind = append(behind, fmt.Sprintf("the gateway %s lags", g.Label))
		}
	}
	return behind
}

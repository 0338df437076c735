package remote

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"tappet/internal/cli/command"
	"tappet/internal/observe/journal"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
)

func printOffers(w io.Writer, found admin.Calls) {
	for _, call := range found.Calls {
		fmt.Fprintln(w, command.Printable(fmt.Sprintf("call %s, at %s", call.ID, call.Time.Local().Format(logTime))))
		table := command.NewTable(w, "AFTER", "FUNCTION", "TAG", "WORKER", "THROUGH", "ANSWER")
		for _, offer := range call.Offers {
			table.Row(
				milliseconds(offer.Time.Sub(call.Time)),
				offer.Function,
				cmp.Or(offer.AskedTag, offer.Tag),
				offer.Worker,
				offer.Controller,
				afterTheRoom(offer)+answerTo(offer),
			)
		}
		table.Flush()
		for _, skipped := range call.Skipped {
			fmt.Fprintln(
				w,
				command.Printable(fmt.Sprintf("skipped the %s %s: it was %s", skipped.Role, skipped.Label, skipped.Why)),
			)
		}
	}
	if len(found.Silent) > 0 {
		fmt.Fprintln(
			w,
			"these workers could not be asked, so offers to them may be missing:",
			command.Printable(strings.Join(found.Silent, ", ")),
		)
	}
}

func afterTheRoom(offer journal.Event) string {
	if offer.Held == 0 {
		return ""
	}
	return fmt.Sprintf("after %s in the waiting room, ", milliseconds(offer.Held))
}

func answerTo(offer journal.Event) string {
	switch {
	case offer.Refused == wire.Lost || offer.Refused == wire.Unreachable:
		return string(offer.Refused)
	case offer.Refused == wire.WaitedOut:
		return fmt.Sprintf("refused: %s after %s", offer.Refused, milliseconds(offer.Took))
	case offer.Refused != "":
		return "refused: " + string(offer.Refused)
	case offer.Outcome == journal.Running || offer.Outcome == journal.Waiting:
		return fmt.Sprintf("%s, for %s so far", offer.Outcome, milliseconds(offer.Took))
	case offer.Outcome == journal.Requeued:
		return "back in the queue"
	case offer.Worker == "" && offer.Outcome == journal.HungUp:
		return "the caller hung up"
	case offer.Worker == "" && offer.Chain != "" && offer.Chain == offer.Function:
		return fmt.Sprintf("the chain ended: %d in %s", offer.Status, milliseconds(offer.Took))
	case offer.Worker == "" && (offer.Outcome == wire.ConnectionLost.Code || offer.Outcome == wire.Timeout.Code):
		return fmt.Sprintf("broke off, and may have run: %d %s", offer.Status, offer.Outcome)
	case offer.Worker == "":
		return fmt.Sprintf("turned away: %d %s", offer.Status, offer.Outcome)
	}
	answer := offer.Outcome
	if answer == journal.OutcomeOf(offer.Status) {
		answer = fmt.Sprint(offer.Status)
	}
	return fmt.Sprintf("ran: %s in %s, of which it waited %s",
		answer, milliseconds(offer.Took), milliseconds(offer.Waited))
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", 1000*d.Seconds()) }

package wire

import (
	"testing"
	"time"
)

func FuzzParseTicket(f *testing.F) {
	f.Add(Ticket{ID: "a&b", Function: "f g", Age: time.Second, Size: 7, Calls: 3, Soon: true}.Target())
	f.Add("/ticket?id=1&function=f&age=99999999999999999999&size=-1&calls=9999999999&later=field")
	f.Fuzz(func(t *testing.T, target string) {
		ticket, err := ParseTicket(target)
		if err != nil {
			return
		}
		if ticket.Age < 0 || ticket.Size < 0 || ticket.Calls < 0 || GrantLasts(ticket.Size) < time.Second {
			t.Errorf("%+v is out of range", ticket)
		}
		if again, err := ParseTicket(ticket.Target()); err != nil || again != ticket {
			t.Errorf("%+v came back as %+v: %v", ticket, again, err)
		}
	})
}

package chain

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf16"

	"tappet/internal/protocol/wire"
)

// visit is how one step went. Its times are in milliseconds.
type visit struct {
	Step   string  `json:"step"`
	Worker string  `json:"worker,omitempty"`
	Waited float64 `json:"waited"`
	Took   float64 `json:"took"`

	waited time.Duration
}

func visitOf(function string, header http.Header) visit {
	return visit{
		Step:   function,
		Worker: header.Get(wire.WorkerHeader),
		waited: time.Duration(wire.Number(header.Get(wire.WaitedHeader))) * time.Microsecond,
	}
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()/100) / 10 }

func (c *call) note(v visit, began time.Time) {
	took := time.Since(began) - v.waited
	v.Waited = milliseconds(v.waited)
	v.Took = milliseconds(took)
	if v.Worker != "" {
		c.learn(v.Step, took)
	}
	c.visitsMu.Lock()
	defer c.visitsMu.Unlock()
	c.visits = append(c.visits, v)
}

// describeVisits gives JSON in ASCII. Of a very long chain it gives the end, since clients bound a header's size.
func (c *call) describeVisits() string {
	const longest = 12 << 10
	c.visitsMu.Lock()
	defer c.visitsMu.Unlock()
	for visits := c.visits; ; visits = visits[len(visits)/8+1:] {
		encoded, _ := json.Marshal(append([]visit{}, visits...))
		var text strings.Builder
		for _, unit := range utf16.Encode([]rune(string(encoded))) {
			if unit < 0x7f {
				text.WriteByte(byte(unit))
			} else {
				fmt.Fprintf(&text, `\u%04x`, unit)
			}
		}
		if text.Len() <= longest {
			return text.String()
		}
	}
}

package catalog

import "time"

const (
	firstHoldDown = time.Second
	maxHoldDown   = time.Minute
	// resetAfter is how long a signal must stay up for the hold-down to start again from zero.
	resetAfter = 2 * time.Minute
)

// damper steadies a signal that flaps. A fall shows at once, and so does the first recovery.
// Each later recovery shows only when it has lasted, twice as long as the one before.
type damper struct {
	up       bool
	upSince  time.Time // of the input; zero while that is down
	falls    int
	holdDown time.Duration
}

func (d *damper) filter(up bool, now time.Time) bool {
	if !up {
		if d.up {
			d.fall(now)
		}
		d.up = false
		d.upSince = time.Time{}
		return false
	}
	if d.upSince.IsZero() {
		d.upSince = now
	}
	d.up = now.Sub(d.upSince) >= d.holdDown
	return d.up
}

func (d *damper) fall(now time.Time) {
	if now.Sub(d.upSince) >= resetAfter {
		d.falls, d.holdDown = 0, 0
	}
	d.falls++
	if d.falls > 1 {
		d.holdDown = min(max(2*d.holdDown, firstHoldDown), maxHoldDown)
	}
}

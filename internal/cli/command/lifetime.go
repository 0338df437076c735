package command

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Lifetime is a duration flag that also takes whole days.
type Lifetime time.Duration

// Type implements pflag.Value.
func (l *Lifetime) Type() string { return "duration" }

func (l *Lifetime) String() string {
	if d := time.Duration(*l); d%day != 0 {
		return d.String()
	}
	return fmt.Sprintf("%dd", time.Duration(*l)/day)
}

// Set implements pflag.Value.
func (l *Lifetime) Set(text string) error {
	d, err := time.ParseDuration(text)
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		d = time.Duration(days) * day
	}
	if err != nil || d < time.Second {
		return errors.New("give a second or more, such as 90d or 12h")
	}
	*l = Lifetime(d)
	return nil
}

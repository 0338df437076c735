package command

import (
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyASignalThatComesWithTheLossIsAClosedTerminal(t *testing.T) {
	const never = time.Hour
	for name, test := range map[string]struct {
		signalAt, lossAt time.Duration
		want             bool
	}{
		"the terminal closes":      {time.Minute, time.Minute, true},
		"the shell signals first":  {time.Minute, time.Minute + time.Second, true},
		"the shell signals late":   {time.Minute + time.Second, time.Minute, true},
		"disowned":                 {never, time.Minute, false},
		"disowned, then signalled": {2 * time.Minute, time.Minute, false},
		"signalled, then disowned": {time.Minute, 2 * time.Minute, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				signals := make(chan os.Signal, 1)
				defer time.AfterFunc(test.signalAt, func() { signals <- syscall.SIGHUP }).Stop()
				if got := awaitClosing(signals, func() bool { return time.Since(began) < test.lossAt }); got != test.want {
					t.Errorf("got %t, want %t", got, test.want)
				}
			})
		})
	}
}

package resident

import (
	"fmt"
	"slices"
	"testing"
)

func TestOnlyUnchangedCodeIsUnmapped(t *testing.T) {
	mapping := func(head string, anonymous, swapped int) string {
		return fmt.Sprintf("%s\nRss: 8 kB\nAnonymous: %d kB\nSwap: %d kB\nVmFlags: rd\n", head, anonymous, swapped)
	}
	smaps := mapping("1000-2000 r-xp 0 fe:00 7  /my bin/tappet", 0, 0) +
		mapping("2000-3000 r--p 0 fe:00 7  /my bin/tappet", 4, 0) +
		mapping("3000-4000 r--p 0 fe:00 7  /my bin/tappet", 0, 4) +
		mapping("4000-5000 rw-p 0 fe:00 7  /my bin/tappet", 0, 0) +
		mapping("5000-6000 r-xp 0 fe:00 8  /lib/libc.so", 0, 0) +
		mapping("6000-7000 r--p 0 00:00 0", 0, 0)
	if got := unchangedRanges(smaps, "/my bin/tappet"); !slices.Equal(got, []addressRange{{0x1000, 0x2000}}) {
		t.Errorf("got %x", got)
	}
}

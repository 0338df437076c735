package testbed

import (
	"strings"
	"sync"
	"testing"
)

// smokeTests holds the names of the tests that have called Smoke.
var smokeTests sync.Map

// Smoke marks a test that runs real programs even with -short, as "make quick" does. It must take only seconds.
func Smoke(t *testing.T) { smokeTests.Store(t.Name(), true) }

// SkipIfShort leaves a test that needs real programs to the full run, unless it is a smoke test.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if _, isSmoke := smokeTests.Load(topLevelName(t)); testing.Short() && !isSmoke {
		t.Skip("it runs real programs, which -short leaves out")
	}
}

func topLevelName(t testing.TB) string {
	name, _, _ := strings.Cut(t.Name(), "/")
	return name
}

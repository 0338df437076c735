package main

import "testing"

func TestPackageVersion(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.0":            "1.2.0",
		"v1.2.0-rc1":        "1.2.0~rc1",
		"v1.2.0-3-gabc1234": "1.2.0+3.gabc1234",
		"1234abc-dirty":     "0+1234abc.dirty",
	} {
		if got := packageVersion(version); got != want {
			t.Errorf("%s: got %s, want %s", version, got, want)
		}
	}
}

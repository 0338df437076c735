package source

import (
	"strings"
	"testing"
)

func TestReportSortsAndDropsRepeats(t *testing.T) {
	var report Report
	report.Warnf(Pos{"f", 10, 1}, "", "late")
	report.Errorf(Pos{"f", 9, 2}, "one\ntwo", "early")
	report.Warnf(Pos{"f", 10, 1}, "", "late")
	const want = "f:9:2: error: early\n  one\n  two\nf:10:1: warning: late"
	if got := report.Diagnostics().String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestReportIsBounded(t *testing.T) {
	var report Report
	for line := range 3 * MaxDiagnostics {
		report.Errorf(Pos{"f", line + 1, 1}, "", "%s", strings.Repeat("x", 10*maxMessage))
	}
	found := report.Diagnostics()
	if len(found) != MaxDiagnostics+1 || !strings.Contains(found[MaxDiagnostics].Message, "too many errors") {
		t.Errorf("kept %d errors, the last being %s", len(found), found[len(found)-1])
	}
	if length := len(found[0].Message); length > maxMessage+len("...") {
		t.Errorf("a message has %d bytes", length)
	}
}

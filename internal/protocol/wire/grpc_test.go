package wire

import (
	"net/http"
	"regexp"
	"testing"
	"time"
)

func spend(contentType, timeout string, spent time.Duration) string {
	header := http.Header{"Content-Type": {contentType}, "Grpc-Timeout": {timeout}}
	SpendDeadline(header, spent)
	return header.Get("Grpc-Timeout")
}

func TestSpendDeadline(t *testing.T) {
	for timeout, want := range map[string]string{
		"2S": "1500m", "1M": "59500m", "600000u": "100m", "100m": "1m", "5n": "5n", "99999999H": "99999999H",
		"S": "S", "-1S": "-1S", "2s": "2s", "": "",
	} {
		if got := spend("application/grpc+proto", timeout, 500*time.Millisecond); got != want {
			t.Errorf("%q became %q, want %q", timeout, got, want)
		}
	}
	if got := spend("application/grpc-web", "2S", time.Second); got != "2S" {
		t.Errorf("a request that is not gRPC got %q", got)
	}
}

func FuzzSpendDeadline(f *testing.F) {
	valid := regexp.MustCompile(`^[1-9]\d{0,7}m$`)
	f.Add("99999S", int64(time.Second))
	f.Fuzz(func(t *testing.T, timeout string, spent int64) {
		if got := spend(GRPCType, timeout, time.Duration(spent)); got != timeout && !valid.MatchString(got) {
			t.Errorf("%q became %q", timeout, got)
		}
	})
}

func TestNoCallThatMayHaveRunInvitesARetry(t *testing.T) {
	for _, failure := range []Failure{FunctionFailed, ConnectionLost, StepFailed, Timeout} {
		if failure.GRPCStatus() == NoWorker.GRPCStatus() {
			t.Errorf("%s is UNAVAILABLE", failure.Code)
		}
	}
}

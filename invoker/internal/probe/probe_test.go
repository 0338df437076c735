package probe

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"tappet/internal/spec"
)

func TestFigure(t *testing.T) {
	var s service
	now := time.Unix(1, 0)
	for i, c := range []struct{ sample, want float64 }{
		{50, 50}, {50, 50}, {50, 50}, {50, 50}, {50, 50},
		{900, 50}, {51, 50}, {51, 50}, {51, 50}, // A spike and a drift are noise.
		{10, 50}, {10, 50}, {10, 10},
		{-1, spec.Unreachable}, {70, 70},
	} {
		var err error
		now = now.Add(every)
		if c.sample < 0 {
			err = errors.New("refused")
		}
		s.add(time.Duration(c.sample)*time.Millisecond, err, now)
		if s.figure != c.want || !s.known(now) {
			t.Errorf("after sample %d the figure is %v, want %v", i, s.figure, c.want)
		}
	}
	if s.known(now.Add(probedLasts)) {
		t.Error("an old figure is still known")
	}
}

func TestQuickFailureIsNotFast(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(map[string]int{"/ok": 200, "/missing": 404, "/busy": 429, "/down": 503}[r.URL.Path])
	}))
	reaches := func(s spec.Service) bool {
		_, err := measure(t.Context(), &http.Transport{DisableKeepAlives: true}, s, spec.Profile{})
		return err == nil
	}
	for path, want := range map[string]bool{"/ok": true, "/missing": true, "/busy": false, "/down": false} {
		if reaches(spec.Service{URL: server.URL + path}) != want {
			t.Errorf("%s should give %t", path, want)
		}
	}
	address := spec.Service{Address: server.Listener.Addr().String()}
	open := reaches(address)
	server.Close()
	if !open || reaches(address) {
		t.Error("an address is reachable only while it listens")
	}
}

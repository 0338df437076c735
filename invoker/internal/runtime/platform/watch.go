package platform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"tappet/internal/util/backoff"

	"tappet/internal/spec"
)

const (
	probeEvery, probeTimeout = time.Second, 2 * time.Second
	// A platform is down after this many failed checks in a row, and up after one that passes.
	failuresToDown = 2
	// maxAnswer holds an activation with a large result.
	maxAnswer = 32 << 20
	// loadTTL is how long a load reading holds when no newer one comes.
	loadTTL = 5 * time.Second
)

func every(ctx context.Context, do func()) {
	for ctx.Err() == nil {
		do()
		backoff.Sleep(ctx, probeEvery)
	}
}

func fetch(client *http.Client, request *http.Request) (body []byte, status int, err error) {
	response, err := client.Do(request)
	if err != nil {
		// Without the URL, whose query may hold a secret.
		return nil, 0, errors.Unwrap(err)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return body, response.StatusCode, err
}

func (f *Front) watchHealth(ctx context.Context) {
	failures := 0
	every(ctx, func() {
		err := f.check(ctx)
		failures++
		if err == nil {
			failures = 0
			f.trouble.Store(nil)
		} else if failures >= failuresToDown {
			f.trouble.Store(new("the platform fails its health check: " + err.Error()))
		}
	})
}

func (f *Front) check(ctx context.Context) error {
	if f.dialect.Health == spec.TCPHealth {
		conn, err := f.target.Dial(ctx)
		if err != nil {
			return err
		}
		_ = conn.Close()
		return nil
	}
	status, err := f.probe(ctx, f.dialect.Health, false)
	if err == nil && status/100 != 2 {
		err = fmt.Errorf("%s answered %d", f.dialect.Health, status)
	}
	return err
}

// Trouble says why the platform counts as down, or is empty.
func (f *Front) Trouble() string {
	if trouble := f.trouble.Load(); trouble != nil {
		return *trouble
	}
	return ""
}

type reading struct {
	percent float64
	at      time.Time
}

func (f *Front) watchLoad(ctx context.Context) {
	client := &http.Client{Timeout: probeTimeout}
	every(ctx, func() {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.Load, nil)
		if err != nil {
			return
		}
		body, status, err := fetch(client, request)
		if percent, ok := parseLoad(body); err == nil && status == http.StatusOK && ok {
			f.load.Store(&reading{percent, time.Now()})
		}
	})
}

// parseLoad takes a bare number, or Prometheus's answer to a query that has one result.
func parseLoad(body []byte) (float64, bool) {
	text := strings.TrimSpace(string(body))
	var answer struct {
		Data struct{ Result []struct{ Value [2]any } }
	}
	if json.Unmarshal(body, &answer) == nil && len(answer.Data.Result) == 1 {
		text, _ = answer.Data.Result[0].Value[1].(string)
	}
	percent, err := strconv.ParseFloat(text, 64)
	return percent, err == nil && percent >= 0 && !math.IsInf(percent, 0)
}

// Percent is the platform's CPU load. One that is not known counts as full, so that no threshold is broken unseen.
func (f *Front) Percent() float64 {
	if last := f.load.Load(); last != nil && time.Since(last.at) < loadTTL {
		return min(last.percent, 100)
	}
	return 100
}

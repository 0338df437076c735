package query

import (
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"github.com/hashicorp/consul/api"
)

func TestEachKindOfFailureIsLoggedOnce(t *testing.T) {
	var log strings.Builder
	outage := Outage{Log: slog.New(slog.NewTextHandler(&log, nil))}
	refused, denied := &url.Error{Err: errors.New("refused")}, api.StatusError{Code: 403, Body: "denied"}
	for _, err := range []error{nil, refused, refused, denied, refused, denied, nil, nil, refused} {
		outage.Note(err)
	}
	count := func(text string) int { return strings.Count(log.String(), text) }
	if count("refused") != 2 || count("denied") != 1 || count("works again") != 1 {
		t.Errorf("logged %q", log.String())
	}
}

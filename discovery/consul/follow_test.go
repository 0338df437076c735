package consul

import (
	"errors"
	"net/url"
	"testing"

	"github.com/hashicorp/consul/api"
)

func TestEachKindOfFailureIsLoggedOnce(t *testing.T) {
	var log logbook
	trouble := outage{log: log.logger()}
	refused, denied := &url.Error{Err: errors.New("refused")}, api.StatusError{Code: 403, Body: "denied"}
	for _, err := range []error{nil, refused, refused, denied, refused, denied, nil, nil, refused} {
		trouble.note(err)
	}
	if log.count("refused") != 2 || log.count("denied") != 1 || log.count("works again") != 1 {
		t.Errorf("logged %q", log.all())
	}
}

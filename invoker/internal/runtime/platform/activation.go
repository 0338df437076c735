package platform

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"time"

	"tappet/internal/spec"
	"tappet/internal/util/backoff"
)

// ActivationHeader names the activation in each reply of OpenWhisk's that has one.
const ActivationHeader = "X-Openwhisk-Activation-Id"

var activationPath = regexp.MustCompile(`(?:^|/activations/)([[:xdigit:]]{32}(/result|/logs)?)$`)

// StoppedWaiting reports whether a reply to a blocking call says only that the action is still running.
func (f *Front) StoppedWaiting(reply *http.Response) bool {
	return f.Kind == spec.OpenWhisk && reply.StatusCode == http.StatusAccepted
}

// Activation takes an id, or a path of OpenWhisk's that names one. It returns nil unless the platform has it.
func (f *Front) Activation(ctx context.Context, path string) []byte {
	match := activationPath.FindStringSubmatch(path)
	if match == nil || f.dialect.Activations == "" {
		return nil
	}
	body, status, err := f.get(ctx, f.dialect.Activations+match[1], true)
	if err != nil || status != http.StatusOK {
		return nil
	}
	return body
}

// Follow returns what a blocking call would have, once the activation has ended. It fails only when ctx ends.
func (f *Front) Follow(ctx context.Context, id string) (status int, result []byte, err error) {
	// Until it ends there is no record of it, and so OpenWhisk answers 404.
	for retry := backoff.New(100*time.Millisecond, time.Second); ctx.Err() == nil; retry.Wait(ctx) {
		var response struct {
			Status  string
			Success bool
			Result  json.RawMessage
		}
		switch {
		case json.Unmarshal(f.Activation(ctx, id+"/result"), &response) != nil:
			continue
		case response.Success:
			status = http.StatusOK
		case response.Status == "whisk internal error":
			status = http.StatusInternalServerError
		default:
			status = http.StatusBadGateway
		}
		if response.Result == nil {
			return status, []byte("{}"), nil
		}
		return status, response.Result, nil
	}
	return 0, nil, ctx.Err()
}

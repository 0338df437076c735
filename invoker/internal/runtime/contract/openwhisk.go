package contract

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"tappet/internal/spec"
)

// MaxCode is the largest action that OpenWhisk takes.
const MaxCode = 48 << 20

// Action is what an OpenWhisk runtime is to run.
type Action struct {
	Name, Main string
	// Code is empty if the image has its own.
	Code []byte
	Env  map[string]string
	// Timeout gives the deadline of a call that is sent now.
	Timeout func() time.Duration
}

const namespace = "guest"

type openWhisk struct {
	Action
	transport *http.Transport
	spoiled   atomic.Bool
}

// OpenWhisk gives the action to a runtime that is listening. Its errors are worded to follow the program's name.
func OpenWhisk(ctx context.Context, program Program, dial Dial, action Action) (*Adapter, error) {
	o := &openWhisk{Action: action, transport: transport(dial)}
	if err := o.initialise(ctx); err != nil {
		return nil, err
	}
	o.Code = nil
	return newAdapter(o.run, func(context.Context) error {
		select {
		case <-program.Done():
			return errors.New("the runtime has ended: " + program.Outcome())
		default:
		}
		if o.spoiled.Load() {
			return errors.New("the runtime failed its last call")
		}
		return nil
	}), nil
}

func (o *openWhisk) initialise(ctx context.Context) error {
	code, binary := string(o.Code), bytes.HasPrefix(o.Code, []byte("PK\x03\x04")) || !utf8.Valid(o.Code)
	if binary {
		code = base64.StdEncoding.EncodeToString(o.Code)
	}
	env := map[string]string{"__OW_NAMESPACE": namespace, "__OW_ACTION_NAME": o.fullName()}
	maps.Copy(env, o.Env)
	status, answer, err := o.post(ctx, "/init", map[string]any{
		"value": map[string]any{
			"name":   o.Name,
			"main":   cmp.Or(o.Main, spec.DefaultMain),
			"code":   code,
			"binary": binary,
			"env":    env,
		},
	})
	switch {
	case ctx.Err() != nil:
		return tooLate(ctx, errors.New("did not answer /init"))
	case err != nil:
		return fmt.Errorf("failed during /init: %w", err)
	case status/100 != 2:
		return fmt.Errorf("answered %d to /init: %s", status, bytes.TrimSpace(answer))
	}
	return nil
}

func (o *openWhisk) fullName() string { return "/" + namespace + "/" + o.Name }

func (o *openWhisk) post(ctx context.Context, path string, message any) (status int, answer []byte, err error) {
	body, err := json.Marshal(message)
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost"+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := o.transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = readPayload(response.Body)
	return response.StatusCode, answer, err
}

func (o *openWhisk) run(w http.ResponseWriter, r *http.Request) {
	body, ok := readCall(w, r)
	if !ok {
		return
	}
	value, err := parameters(r, body)
	if err != nil {
		replyError(w, http.StatusBadRequest, err.Error())
		return
	}
	id := newID()
	status, result, err := o.post(r.Context(), "/run", map[string]any{
		"value":          value,
		"namespace":      namespace,
		"action_name":    o.fullName(),
		"action_version": "0.0.1",
		"activation_id":  id,
		"transaction_id": id,
		// Runtimes copy these fields into the environment, and some take only text.
		"deadline": strconv.FormatInt(time.Now().Add(o.Timeout()).UnixMilli(), 10),
	})
	w.Header().Set("X-Openwhisk-Activation-Id", id)
	var fields map[string]json.RawMessage
	isObject := json.Unmarshal(result, &fields) == nil && fields != nil
	isArray := !isObject && json.Valid(result) && bytes.HasPrefix(bytes.TrimSpace(result), []byte("["))
	o.spoiled.Store(status != http.StatusOK || !isObject && !isArray)
	switch {
	case errors.Is(err, errTooLarge):
		replyError(w, http.StatusBadGateway, "the action's result was dropped: "+err.Error())
	case err != nil:
		o.spoiled.Store(true)
		panic(http.ErrAbortHandler)
	case !isObject && !isArray:
		replyError(w, http.StatusBadGateway, "the action did not return a JSON object or array")
	case status != http.StatusOK || fields["error"] != nil:
		replyJSON(w, http.StatusBadGateway, result)
	default:
		replyJSON(w, http.StatusOK, result)
	}
}

// parameters are the body's fields, and those of the query that the body lacks.
// One that the query repeats is a list.
func parameters(r *http.Request, body []byte) (map[string]json.RawMessage, error) {
	value := map[string]json.RawMessage{}
	if len(bytes.TrimSpace(body)) > 0 && (json.Unmarshal(body, &value) != nil || value == nil) {
		return nil, errors.New("an OpenWhisk action takes a JSON object, or no body")
	}
	for name, values := range parseQuery(r.URL.RawQuery) {
		switch {
		case value[name] != nil:
		case len(values) == 1:
			value[name], _ = json.Marshal(values[0])
		default:
			value[name], _ = json.Marshal(values)
		}
	}
	return value, nil
}

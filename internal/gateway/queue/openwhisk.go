package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
)

func activationID(call queued.Call) string {
	key, _ := queued.SplitID(call.ID)
	return queued.ActivationPrefix + key
}

// activationResponse is the part of an activation that says how it ended.
type activationResponse struct {
	Status     string `json:"status"`
	StatusCode int    `json:"statusCode"`
	Success    bool   `json:"success"`
	Result     any    `json:"result"`
}

// serveActivation answers /api/v1/namespaces/NAMESPACE/activations/ID, with /result or /logs after it or not.
// As in OpenWhisk, there is no activation until the call has ended.
func (q *Queue) serveActivation(w http.ResponseWriter, r *http.Request) {
	namespace, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/api/v1/namespaces/"), "/activations/")
	id, part, _ := strings.Cut(rest, "/")
	record := q.find(w, r, id)
	if record == nil {
		return
	}
	if r.Method != http.MethodGet || !record.State.IsFinal() || part != "" && part != "result" && part != "logs" {
		writeJSON(w, http.StatusNotFound, map[string]string{"error": "The requested resource does not exist."})
		return
	}
	response, err := q.responseOf(r.Context(), record)
	switch {
	case err != nil:
		wire.QueueDown.Write(w, "the result cannot be read: "+err.Error())
	case part == "result":
		writeJSON(w, http.StatusOK, response)
	case part == "logs":
		writeJSON(w, http.StatusOK, map[string][]string{"logs": {}})
	default:
		started := cmp.Or(record.Started, record.Ended)
		writeJSON(w, http.StatusOK, map[string]any{
			"namespace": namespace, "name": record.Function, "version": "0.0.1", "activationId": id, "publish": false,
			"start": started.UnixMilli(), "end": record.Ended.UnixMilli(), "duration": record.Ended.Sub(started).Milliseconds(),
			"logs": []string{}, "annotations": []any{}, "response": response,
		})
	}
}

func (q *Queue) responseOf(ctx context.Context, r *callstore.Record) (activationResponse, error) {
	if r.Reply == nil {
		message := cmp.Or(r.Message, "the call is "+string(r.State))
		return activationResponse{"whisk internal error", 3, false, map[string]string{"error": message}}, nil
	}
	body, err := q.store.OpenBody(ctx, r.Reply.Body)
	if err != nil {
		return activationResponse{}, err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	var value any = string(text)
	if json.Valid(text) {
		value = json.RawMessage(text)
	}
	var fields map[string]json.RawMessage
	isStructured := json.Unmarshal(text, &fields) == nil && fields != nil || json.Unmarshal(text, new([]any)) == nil
	switch reported, hasError := fields["error"]; {
	case hasError:
		value = reported
		fallthrough
	case r.State != queued.Succeeded:
		return activationResponse{"application error", 1, false, map[string]any{"error": value}}, err
	case !isStructured:
		value = map[string]any{"body": value}
	}
	return activationResponse{"success", 0, true, value}, err
}

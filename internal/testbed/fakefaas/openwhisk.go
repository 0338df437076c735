package fakefaas

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

// openWhisk follows the controller of apache/openwhisk.
func (p *Platform) openWhisk(w http.ResponseWriter, r *http.Request, clean string) {
	webAction, isWeb := strings.CutPrefix(clean, "/api/v1/web/_/default/")
	collection, name, _ := strings.Cut(strings.TrimPrefix(clean, "/api/v1/namespaces/_/"), "/")
	switch {
	case clean == "/ping":
		// BasicRasService.scala
		p.answerHealth(w)
	case isWeb && p.function(webAction) != nil:
		// WebActions.scala: any method runs the action, with no key.
		p.function(webAction).ServeHTTP(w, r)
	case !p.knows(r):
		// RestAPIs.scala: the key is checked before anything is looked up.
		terminate(w, http.StatusUnauthorized, "the key is not valid")
	case clean == "/api/v1/namespaces":
		// Namespaces.scala
		answer(w, http.StatusOK, []string{"guest"})
	case collection == "activations" && name != "":
		p.fetchActivation(w, name)
	case r.Method != http.MethodPost:
		// Actions.scala: only a POST runs an action. The body only shows who answered.
		answer(w, http.StatusOK, []object{{"management": true}})
	case collection != "actions" && collection != "triggers" || p.function(name) == nil:
		// Actions.scala, Triggers.scala
		terminate(w, http.StatusNotFound, "there is no such resource")
	case r.ContentLength != 0 && r.Header.Get("Content-Type") != "application/json":
		// Actions.scala reads the body as JSON.
		terminate(w, http.StatusUnsupportedMediaType, "the body must be JSON")
	case p.Throttled.Load():
		// Entitlement.scala
		terminate(w, http.StatusTooManyRequests, "too many requests")
	default:
		p.activate(w, r, name)
	}
}

// terminate follows ErrorResponse.scala.
func terminate(w http.ResponseWriter, status int, message string) {
	answer(w, status, object{"error": message, "code": newID()})
}

// response is in the form of ActivationResult.scala.
type response struct {
	Status  string `json:"status"`
	Success bool   `json:"success"`
	Result  any    `json:"result"`
}

type activation struct {
	ID       string   `json:"activationId"`
	Name     string   `json:"name"`
	Response response `json:"response"`
}

// responseOf follows ActivationResult.scala: a result with an error has failed, whatever its status.
func responseOf(reply *httptest.ResponseRecorder) response {
	var result object
	switch err := json.Unmarshal(reply.Body.Bytes(), &result); {
	case reply.Code >= 400:
		return response{"action developer error", false, object{"error": reply.Body.String()}}
	case err != nil:
		// A runtime would have had the function return an object.
		result = object{"body": reply.Body.String()}
	case result["error"] != nil:
		return response{"application error", false, object{"error": result["error"]}}
	}
	return response{"success", true, result}
}

// start runs the action on, whatever becomes of the request. The channel gets nil if the function has panicked.
func (p *Platform) start(r *http.Request, id, name string) <-chan *activation {
	body, _ := io.ReadAll(r.Body)
	r = r.Clone(context.WithoutCancel(r.Context()))
	r.Body = io.NopCloser(bytes.NewReader(body))
	ended := make(chan *activation, 1)
	go func() {
		defer close(ended)
		defer func() { _ = recover() }()
		a := &activation{id, name, responseOf(record(p.function(name), r))}
		p.activations.Store(id, a)
		ended <- a
	}()
	return ended
}

// activate follows Actions.scala: a call that does not block, or that has waited for a minute, gets 202 and the id.
func (p *Platform) activate(w http.ResponseWriter, r *http.Request, name string) {
	options, id := r.URL.Query(), newID()
	blocking := options.Get("blocking") == "true"
	wait := cmp.Or(p.BlockingWait, time.Minute)
	if !blocking {
		// A quick action may well end before the reply arrives, and tests can rely on that.
		wait = time.Second
	}
	var a *activation
	select {
	case a = <-p.start(r, id, name):
		if a == nil {
			// This is how a test breaks the connection.
			panic(http.ErrAbortHandler)
		}
	case <-time.After(wait):
	}
	w.Header().Set("X-Openwhisk-Activation-Id", id)
	if a == nil || !blocking {
		answer(w, http.StatusAccepted, object{"activationId": id})
		return
	}
	status := http.StatusOK
	if !a.Response.Success {
		status = http.StatusBadGateway
	}
	if options.Get("result") == "true" {
		answer(w, status, a.Response.Result)
	} else {
		answer(w, status, a)
	}
}

// fetchActivation follows Activations.scala. There is no record until the action has ended.
func (p *Platform) fetchActivation(w http.ResponseWriter, rest string) {
	id, part, _ := strings.Cut(rest, "/")
	switch found, ended := p.activations.Load(id); {
	case !ended:
		terminate(w, http.StatusNotFound, "there is no such resource")
	case part == "result":
		answer(w, http.StatusOK, found.(*activation).Response)
	case part == "logs":
		answer(w, http.StatusOK, object{"logs": []string{}})
	default:
		answer(w, http.StatusOK, found)
	}
}

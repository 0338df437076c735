package fakefaas

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
)

func newID() string {
	id := make([]byte, 16)
	_, _ = rand.Read(id)
	return fmt.Sprintf("%x", id)
}

func record(function http.Handler, r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	r.URL.Path = "/"
	r.URL.RawPath = ""
	r.URL.RawQuery = ""
	function.ServeHTTP(reply, r)
	return reply
}

type object = map[string]any

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (p *Platform) openWhisk(w http.ResponseWriter, r *http.Request, clean string) {
	refuse := func(status int, message string) { answer(w, status, object{"error": message, "code": newID()}) }
	collection, name, _ := strings.Cut(strings.TrimPrefix(clean, "/api/v1/namespaces/_/"), "/")
	activation, finished := p.activations.Load(name)
	switch {
	case strings.HasPrefix(clean, "/api/v1/web/_/default/") && p.function(clean[len("/api/v1/web/_/default/"):]) != nil:
		p.function(clean[len("/api/v1/web/_/default/"):]).ServeHTTP(w, r)
	case !p.knows(r):
		refuse(http.StatusUnauthorized, "the key is not valid")
	case collection == "activations" && finished:
		answer(w, http.StatusOK, activation)
	case collection != "activations" && r.Method != http.MethodPost:
		answer(w, http.StatusOK, []object{{"management": true}})
	case collection != "actions" && collection != "triggers" || p.function(name) == nil:
		refuse(http.StatusNotFound, "there is no such resource")
	case r.ContentLength != 0 && r.Header.Get("Content-Type") != "application/json":
		refuse(http.StatusUnsupportedMediaType, "the body must be JSON")
	case p.Throttled.Load():
		refuse(http.StatusTooManyRequests, "too many requests")
	default:
		p.activate(w, r, name)
	}
}

func (p *Platform) activate(w http.ResponseWriter, r *http.Request, name string) {
	options, id := r.URL.Query(), newID()
	reply := record(p.function(name), r)
	var result any
	status, success := http.StatusOK, reply.Code < 400
	err := json.Unmarshal(reply.Body.Bytes(), &result)
	if !success {
		status, result = http.StatusBadGateway, object{"error": reply.Body.String()}
	} else if err != nil {
		result = object{"body": reply.Body.String()}
	}
	activation := object{"activationId": id, "name": name, "response": object{"success": success, "result": result}}
	p.activations.Store(id, activation)
	w.Header().Set("X-Openwhisk-Activation-Id", id)
	switch {
	case options.Get("blocking") != "true":
		answer(w, http.StatusAccepted, object{"activationId": id})
	case options.Get("result") == "true":
		answer(w, status, result)
	default:
		answer(w, status, activation)
	}
}

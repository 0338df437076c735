package api

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tappet/internal/protocol/admin"
	"tappet/internal/store"
)

type echoingPlane struct{ Plane }

func (echoingPlane) Apply(_ context.Context, a admin.Apply) (store.Entry, error) {
	return store.Entry{
		Note: fmt.Sprint(a.Note, slices.Sorted(maps.Keys(a.Content.Functions)), a.Content.Settings.Queue),
	}, nil
}

func TestEachApplyHasItsOwnFunctions(t *testing.T) {
	handler := applyHandler(echoingPlane{})
	for _, c := range [][2]string{
		{`"functions": {"a": {}}, "settings": {"queue": 1}`, "n[a] 1"},
		{`"functions": {"a": {}}, "settings": {"queue": 2}`, "n[a] 2"},
		{`"functions": {"b": {}}`, "n[b] 0"},
		{``, "n[] 0"},
		{`"functions": {"b": {"novel": 1}}`, `unknown field \"novel\"`},
		{`"functions": {"b": {"novel": 1}}`, `unknown field \"novel\"`},
		{`"novel": 1`, `unknown field \"novel\"`},
	} {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply,
			httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"note": "n", "content": {`+c[0]+`}}`)))
		if !strings.Contains(reply.Body.String(), c[1]) {
			t.Errorf("%s: %s", c[0], reply.Body)
		}
	}
}

func TestARequestReadsTheSameWhateverCameBefore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{`{"a":{}}`, `{"a":{"tag":"t"}}`, `{}`, `null`, `{"a":{"novel":1}}`}
	shapes := []string{
		`{"content":{"functions":%s,"settings":{"queue":1}}}`,
		`{"note":"\"functions\":","content":{"functions":%s}}`,
		`{"content":{"functions":%s,"functions":{"b":{}}}}`,
		`{"content":{"settings":{"services":{"functions":%s}}}}`,
		`{"functions":%s}`,
		`{"content":{"functions":%s,"novel":1}}`,
		`{"content":{"functions":%s`,
		`{} {"content":{"functions":%s}}`,
	}
	var route releaseRoute
	for range 1000 {
		body := fmt.Appendf(nil, shapes[random.IntN(len(shapes))], texts[random.IntN(len(texts))])
		got, err := route.read(body)
		want, wantErr := new(releaseRoute).read(body)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %+v, %v", body, got, err)
		}
	}
}

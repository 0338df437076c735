package server

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

func TestAReportReaderDecodesAsJSONDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var sent link.Report
	changes := []func(){
		func() { sent.Load = &spec.Load{Running: random.IntN(3)} },
		func() {
			sent.Load = &spec.Load{Instances: map[string]int{"a": 1, "load": random.IntN(3), "waiting": 1}}
		},
		func() { sent.Load = nil },
		func() { sent.Waiting = random.IntN(3) },
		func() { sent.Ready = !sent.Ready },
		func() { sent.Version = []int64{1, 10}[random.IntN(2)] },
		func() { sent.Shedding = []string{"", `,"load":{}}`}[random.IntN(2)] },
		func() { sent.Profile.Platform = []*spec.Platform{nil, {URL: "u", Load: "l"}}[random.IntN(2)] },
		func() { sent.Answers = []map[int64]link.Answer{nil, nil, nil, {1: {}}}[random.IntN(4)] },
	}
	// Another release may order its fields otherwise, or have more.
	endings := []string{`,"leaving":true}`, `,"novel":1}`, `,"load":{"queued":1}}`, `}}`, `} `, `,}`, ``}
	var reader reportReader
	var previous *link.Report
	shortcuts := 0
	for range 3000 {
		changes[random.IntN(len(changes))]()
		text, _ := json.Marshal(sent)
		if i := random.IntN(4 * len(endings)); i < len(endings) {
			text = []byte(strings.TrimSuffix(string(text), "}") + endings[i])
		}
		want := &link.Report{}
		wantErr := json.Unmarshal(text, want)
		err := reader.decode(text)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(reader.report, want) {
			t.Fatalf("%s: got %+v, %v", text, reader.report, err)
		}
		if reader.onlyLoad {
			shortcuts++
			if !previous.SameButForLoad(want) {
				t.Fatalf("%s differs in more than its load from %+v", text, previous)
			}
		}
		previous = want
	}
	if shortcuts < 100 {
		t.Errorf("only %d reports had just their load decoded", shortcuts)
	}
}

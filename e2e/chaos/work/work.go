// Package work is what the campaign's functions do, as processes and on its platforms.
package work

import (
	"io"
	"net/http"
	"strconv"
	"time"
)

// Witness records runs. Neither method returns before it has.
type Witness interface {
	Start(call int, run *int) error
	End(run int, _ *struct{}) error
}

// Handler does nothing for a call until the witness has recorded the run, so no kill can lose a record.
// Then it works for ?work, and answers with the body and the run's number.
//
// The call's number is in the parameter with the function's name, since the steps of a chain share one query.
func Handler(function string, witness Witness) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		call, err := strconv.Atoi(query.Get(function))
		if err != nil {
			http.Error(w, "the call is not for "+function, http.StatusBadRequest)
			return
		}
		var run int
		must(witness.Start(call, &run))
		body, _ := io.ReadAll(r.Body)
		if work, _ := time.ParseDuration(query.Get("work")); work > 0 {
			select {
			case <-time.After(work):
			case <-r.Context().Done():
			}
			must(witness.End(run, new(struct{})))
		}
		w.Header().Set("Run", strconv.Itoa(run))
		_, _ = w.Write(body)
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

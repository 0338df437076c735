// A function for the campaign. It does nothing for a call until $WITNESS has recorded the run,
// so no kill can lose a record.
// Then it works for ?work, and answers with the body and the run's number.
package main

import (
	"io"
	"log"
	"net/http"
	"net/rpc"
	"os"
	"strconv"
	"time"
)

func main() {
	witness, err := rpc.Dial("tcp", os.Getenv("WITNESS"))
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(
		http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			query := r.URL.Query()
			call, _ := strconv.Atoi(query.Get("call"))
			var run int
			if err := witness.Call("Witness.Start", call, &run); err != nil {
				log.Fatal(err)
			}
			work, _ := time.ParseDuration(query.Get("work"))
			time.Sleep(work)
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Run", strconv.Itoa(run))
			_, _ = w.Write(body)
		})),
	)
}

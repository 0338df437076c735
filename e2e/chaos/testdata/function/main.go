// A function for the campaign. Its argument is its name, and it reports its runs to $WITNESS.
package main

import (
	"log"
	"net/http"
	"net/rpc"
	"os"

	"tappet/e2e/chaos/work"
)

type witness struct{ *rpc.Client }

func (w witness) Start(call int, run *int) error    { return w.Call("Witness.Start", call, run) }
func (w witness) End(run int, none *struct{}) error { return w.Call("Witness.End", run, none) }

func main() {
	if code, _ := os.ReadFile("edit"); string(code) == "broken" {
		log.Fatal("this edit cannot start")
	}
	client, err := rpc.Dial("tcp", os.Getenv("WITNESS"))
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), work.Handler(os.Args[1], witness{client})))
}

// A function for tests. It takes $SETUP to start, and answers with its process id and $GREETING.
// /exit ends it in the middle of a call.
// It sleeps for ?sleep, and on the worker that ?slow names for as long as if it had lost 30% of its speed.
package main

import (
	"cmp"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	setup, _ := time.ParseDuration(os.Getenv("SETUP"))
	time.Sleep(setup)
	fmt.Println("started as", os.Getpid())
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		pause, _ := time.ParseDuration(cmp.Or(r.URL.Query().Get("sleep"), os.Getenv("SLEEP")))
		if slow := r.URL.Query().Get("slow"); slow != "" && slow == r.Header.Get("X-Tappet-Worker") {
			pause = pause * 10 / 7
		}
		time.Sleep(pause)
		if text := r.URL.Query().Get("say"); text != "" {
			fmt.Println(text)
		}
		fmt.Fprint(w, os.Getpid(), " ", os.Getenv("GREETING"))
	})
	http.HandleFunc("/exit", func(http.ResponseWriter, *http.Request) { os.Exit(3) })
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

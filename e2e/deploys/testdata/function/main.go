// A function that does what the file "code" in its working directory said when it started.
//
// It answers with that text and its process id. "crash", or "crash on" its worker, ends it at once.
// With "fail" it answers 500, with "slow" it takes long, and with "hang" it never listens.
// With "late" it starts slowly. It keeps $DEVICE to itself.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"
)

func main() {
	text, err := os.ReadFile("code")
	code := string(text)
	if err != nil || code == "crash" || code == "crash on "+os.Getenv("TAPPET_WORKER") {
		log.Fatal("cannot import what this needs: ", code, err)
	}
	if device := os.Getenv("DEVICE"); device != "" {
		fd, _ := syscall.Open(device, syscall.O_RDONLY, 0)
		if err := syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
			log.Fatal("the device is in use: ", err)
		}
	}
	if strings.HasPrefix(code, "late") {
		time.Sleep(3 * time.Second)
	}
	fmt.Println("started", code)
	if code == "hang" {
		time.Sleep(time.Hour)
	}
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		pause, _ := time.ParseDuration(r.URL.Query().Get("sleep"))
		if code == "slow" {
			pause = 500 * time.Millisecond
		}
		time.Sleep(pause)
		if strings.HasPrefix(code, "fail") {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprintf(w, "%s/%d", code, os.Getpid())
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

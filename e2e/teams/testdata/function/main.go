// Function answers with the secret "s" as it was at its start, and prints what that file holds at each call.
// It does not start if the secret is "broken". With RECORD set, it adds a line to that file for each call.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

func secret() string {
	value, _ := os.ReadFile(filepath.Join(os.Getenv("TAPPET_SECRETS"), "s"))
	return string(value)
}

func main() {
	atStart := secret()
	if atStart == "broken" {
		log.Fatal("cannot log in")
	}
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if path := os.Getenv("RECORD"); path != "" {
			record(path)
		}
		if say := r.URL.Query().Get("say"); say+atStart != "" {
			fmt.Println("called with", secret(), say)
		}
		pause, _ := time.ParseDuration(r.URL.Query().Get("sleep"))
		time.Sleep(pause)
		fmt.Fprint(w, os.Getenv("BUILD"), atStart)
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

func record(path string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	fmt.Fprintln(file, os.Getenv("TAPPET_WORKER"), time.Now().UnixNano())
}

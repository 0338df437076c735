// Query fetches the document that its path names, /small or /large, and answers with its title.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
)

func main() {
	data := "http://" + os.Getenv("DATA_"+os.Getenv("TAPPET_ZONE"))
	log.Fatal(
		http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			title, err := titleOf(data + r.URL.EscapedPath())
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			fmt.Fprintln(w, title)
		})),
	)
}

func titleOf(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var document struct{ Title string }
	err = json.NewDecoder(response.Body).Decode(&document)
	return document.Title, err
}

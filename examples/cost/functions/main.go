// Functions does what the three miniSL files describe. $TAPPET_FUNCTION says which to be.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"slices"
	"strconv"
)

func servicesFor(r *http.Request) []string {
	number := func(name string) int {
		n, _ := strconv.Atoi(r.URL.Query().Get(name))
		return min(max(n, 0), 1000)
	}
	tier := "BasicService"
	if number("premium") != 0 {
		tier = "PremiumService"
	}
	switch os.Getenv("TAPPET_FUNCTION") {
	case "by-lookup":
		return []string{"IsPremiumUser", tier}
	case "map-reduce":
		return slices.Repeat(append([]string{"Map"}, slices.Repeat([]string{"Reduce"}, number("r"))...), number("m"))
	}
	return []string{tier}
}

func main() {
	log.Fatal(
		http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			services := servicesFor(r)
			for _, service := range services {
				response, err := http.Get("http://" + os.Getenv("SERVICES") + "/" + service + "?zone=" + os.Getenv("TAPPET_ZONE"))
				if err != nil {
					http.Error(w, err.Error(), http.StatusInternalServerError)
					return
				}
				_ = response.Body.Close()
			}
			fmt.Fprintf(w, "%d calls from %s\n", len(services), os.Getenv("TAPPET_ZONE"))
		})),
	)
}

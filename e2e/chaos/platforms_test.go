package chaos

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"tappet/e2e/chaos/history"
	"tappet/e2e/chaos/work"
	"tappet/internal/testbed"
)

const platformPort = 6000

var platformAddress = fmt.Sprint(witnessIP, ":", platformPort)

// platformFile describes the platform on the invoker's own host.
func platformFile(t *testing.T) string {
	text := fmt.Sprintf("kind: http\nurl: http://%s\nload: http://%[1]s/load\n", platformAddress)
	return filepath.Join(testbed.Files{"platform.yaml": text}.Dir(t), "platform.yaml")
}

// startPlatform serves the functions on a worker's host, with a CPU load, and the service that their cost names.
func (s *system) startPlatform(worker string) {
	routes := http.NewServeMux()
	for _, function := range called() {
		handler := work.Handler(function, Witness{record: s.record, worker: worker})
		routes.Handle("/"+function, handler)
		routes.Handle("/"+function+"/", handler)
	}
	routes.HandleFunc("/load", func(w http.ResponseWriter, _ *http.Request) {
		reading := history.Reading{At: s.record.now(), Percent: 10}
		if reading.At%(12*time.Second) > 8*time.Second {
			reading.Percent = 90
		}
		s.record.write(func() { s.record.Readings[worker] = append(s.record.Readings[worker], reading) })
		fmt.Fprint(w, reading.Percent)
	})
	// Which worker is nearest to the service changes every ten seconds.
	place := slices.IndexFunc(layout.Workers, func(m history.Member) bool { return m.Label == worker })
	routes.HandleFunc("/db", func(http.ResponseWriter, *http.Request) {
		turn := int(s.record.now() / (10 * time.Second))
		time.Sleep(time.Duration((place+turn)%len(layout.Workers)) * 5 * time.Millisecond)
	})
	server := &http.Server{Handler: routes}
	s.t.Cleanup(func() { _ = server.Close() })
	listener := s.listen(worker, fmt.Sprint(":", platformPort))
	go func() { _ = server.Serve(listener) }()
}

// Pipeline watches a transformer's vibrations. Its argument says which part to be:
// one of the functions in tappet.yaml, or the sensors, or the database.
// It speaks MQTT through Mosquitto's own clients.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	sensors = 6
	// samples is one second at 10 kHz.
	samples = 10000
	// alarming is the vibration, as a root mean square, from which a transformer needs a look.
	alarming = 1.0
)

// step turns the reply of the step before it into its own.
type step func(input []byte) ([]byte, error)

func main() {
	steps := map[string]http.Handler{
		"collect": step(collect), "extract": step(extract), "analyse": step(analyse),
		"measure": step(measure), "alive": step(alive), "archive": http.HandlerFunc(archive),
	}
	switch part := strings.Join(os.Args[1:], " "); {
	case part == "sensors":
		publish()
	case part == "database":
		log.Fatal(http.ListenAndServe(os.Getenv("DATABASE"), database()))
	case steps[part] != nil:
		log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), steps[part]))
	default:
		log.Fatal("say which part to be: collect, extract, analyse, measure, alive, archive, sensors or database")
	}
}

func (s step) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(r.Body)
	if err == nil {
		data, err = s(data)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_, _ = w.Write(data)
}

func mosquitto(client, topic string, input []byte, args ...string) ([]byte, error) {
	cmd := exec.Command(client, append(args, "-L", "mqtt://"+os.Getenv("BROKER")+"/"+topic)...)
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaint
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("no data from the broker: %w: %s", err, &complaint)
	}
	return output, nil
}

// publish leaves one second of each sensor's signal with the broker. The later a sensor, the more it shakes.
func publish() {
	for sensor := 1; sensor <= sensors; sensor++ {
		signal := make([]float32, samples)
		for i := range signal {
			signal[i] = float32(0.25 * float64(sensor) * math.Sin(2*math.Pi*100*float64(i)/samples))
		}
		data, _ := json.Marshal(signal)
		_, err := mosquitto("mosquitto_pub", fmt.Sprint("sensors/", sensor), data, "--retain", "--qos", "1", "--stdin-file")
		if err != nil {
			log.Fatal(err)
		}
	}
}

func database() http.Handler {
	var records sync.Map
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{key}", func(_ http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		records.Store(r.PathValue("key"), data)
	})
	mux.HandleFunc("GET /{key}", func(w http.ResponseWriter, r *http.Request) {
		if data, found := records.LoadAndDelete(r.PathValue("key")); found {
			_, _ = w.Write(data.([]byte))
		}
	})
	return mux
}

func record(key string) string { return "http://" + os.Getenv("DATABASE") + "/" + key }

// collect stores a signal from each sensor, and answers with their key.
func collect([]byte) ([]byte, error) {
	signals, err := mosquitto("mosquitto_sub", "sensors/+", nil, "-C", strconv.Itoa(sensors), "-W", "10")
	if err != nil {
		return nil, err
	}
	key := strconv.FormatInt(time.Now().UnixNano(), 36)
	response, err := http.Post(record(key), "application/jsonl", bytes.NewReader(signals))
	if err != nil {
		return nil, err
	}
	return []byte(key), response.Body.Close()
}

// extract answers with each signal's root mean square.
func extract(key []byte) ([]byte, error) {
	response, err := http.Get(record(string(key)))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	features, signals := make([]float64, sensors), json.NewDecoder(response.Body)
	for i := range features {
		var signal []float64
		if err := signals.Decode(&signal); err != nil {
			return nil, fmt.Errorf("read the record %q: %w", key, err)
		}
		features[i] = rootMeanSquare(signal)
	}
	return json.Marshal(features)
}

func rootMeanSquare(signal []float64) float64 {
	var mean float64
	for _, x := range signal {
		mean += x * x / float64(len(signal))
	}
	return math.Sqrt(mean)
}

func analyse(input []byte) ([]byte, error) {
	var features []float64
	if err := json.Unmarshal(input, &features); err != nil {
		return nil, err
	}
	shaking := slices.DeleteFunc(slices.Clone(features), func(rms float64) bool { return rms < alarming })
	return fmt.Appendf(nil, "%d of %d sensors shake too much\n", len(shaking), len(features)), nil
}

// measure gets one sensor's signal from a trigger.
func measure(reading []byte) ([]byte, error) {
	var signal []float64
	if err := json.Unmarshal(reading, &signal); err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "vibration %.3f", rootMeanSquare(signal)), nil
}

func alive([]byte) ([]byte, error) { return []byte("alive"), nil }

// archive names its file for the call. That makes it idempotent: a second attempt writes the same file.
func archive(w http.ResponseWriter, r *http.Request) {
	step(func(result []byte) ([]byte, error) {
		dir := os.Getenv("ARCHIVE")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		line := fmt.Appendf(nil, "%s %s %s\n", r.Header.Get("Ce-Time"), r.Header.Get("Ce-Subject"), result)
		return nil, os.WriteFile(filepath.Join(dir, filepath.Base(r.Header.Get("X-Call-Id"))), line, 0o600)
	}).ServeHTTP(w, r)
}

package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

func nodeFunction(reply int) string {
	return fmt.Sprintf(`require("http").createServer((_, w) => w.end("%d")).listen(process.env.PORT, "127.0.0.1")`, reply)
}

// editedProject has a Node function beside so many files of 10 KiB, which do not compress.
func editedProject(b *testing.B, dependencies int) string {
	project := testbed.Files{
		"tappet.yaml": "{version: 1, functions: {f: {source: f, command: [node, app.js]}}}", "f/app.js": nodeFunction(0),
	}
	random := rand.NewChaCha8([32]byte{})
	for i := range dependencies {
		data := make([]byte, 10<<10)
		_, _ = random.Read(data)
		project[fmt.Sprintf("f/node_modules/package-%d/file-%d.js", i/10, i)] = string(data)
	}
	return project.Dir(b)
}

const filesIn100MiB = 10 << 10

// timeOwnStart is from starting the program to its first reply, in milliseconds.
func timeOwnStart(b *testing.B, dir string) float64 {
	address := testbed.FreeAddress(b)
	_, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(testbed.Need(b, "node"), "app.js")
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "PORT="+port)
	began := time.Now()
	defer testbed.Start(b, cmd).Kill()
	for ; time.Since(began) < testbed.Patience; time.Sleep(2 * time.Millisecond) {
		if response, err := http.Get("http://" + address); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
			return time.Since(began).Seconds() * 1000
		}
	}
	b.Fatal("the program did not start")
	return 0
}

func BenchmarkSavedEdit(b *testing.B) {
	const allowance = 300
	for _, c := range []struct {
		what         string
		dependencies int
	}{{"From a saved edit to the first call on the new code", 0}, {"The same beside 100 MiB in 10,240 files", filesIn100MiB}} {
		dir := editedProject(b, c.dependencies)
		s := testbed.UpWith(b, dir, "TAPPET_IMAGE_CACHE="+b.TempDir())
		s.MustCall("f", "")
		r := ratio{unit: "ms"}
		for edit := 1; edit <= *turns; edit++ {
			// An author does not save twice a second.
			time.Sleep(2 * time.Second)
			r.theirs = append(r.theirs, timeOwnStart(b, dir+"/f")+allowance)
			began := time.Now()
			testbed.Files{"f/app.js": nodeFunction(edit)}.WriteTo(b, dir)
			for s.MustCall("f", "").Body != fmt.Sprint(edit) && time.Since(began) < testbed.Patience {
				time.Sleep(10 * time.Millisecond)
			}
			r.ours = append(r.ours, time.Since(began).Seconds()*1000)
		}
		record(b, c.what, "%s", r.against(atMost(1)))
		s.Stop(time.Minute)
	}
}

func BenchmarkOneLineChange(b *testing.B) {
	testbed.Need(b, "node")
	dir := editedProject(b, filesIn100MiB)
	cluster := testbed.NewCluster(b)
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "")
	link := testbed.NewLink(b, 0, 0)
	fromLaptop, toWorker := link.To(control.AdminAddress), link.To(control.Address)
	cluster.Args = []string{"--control", toWorker.Address}
	cluster.Worker(spec.Profile{Label: "w"}, "--image-cache", b.TempDir())
	control.AwaitHealthy("gateway", "w")
	var uploaded, downloaded [2]float64
	for edit := range 2 {
		testbed.Files{"f/app.js": nodeFunction(edit)}.WriteTo(b, dir)
		testbed.NewAdmin(b, fromLaptop.Address).Tappet("apply", dir).Must(b)
		if reply := gateway.MustCall("f", ""); strings.TrimSpace(reply.Body) != fmt.Sprint(edit) {
			b.Fatal(reply)
		}
		uploaded[edit] = float64(fromLaptop.Delivered.Swap(0)) / (1 << 20)
		downloaded[edit] = float64(toWorker.Returned.Swap(0)) / (1 << 20)
	}
	for what, sent := range map[string][2]float64{
		"Sent by `apply` for a one-line change": uploaded, "Sent to a worker for it": downloaded,
	} {
		record(b, what, "**%.2f MiB**, and %.0f MiB the first time | %s", sent[1], sent[0], atMost(1).verdict(sent[1]))
	}
}

package dashboard

import (
	"bytes"
	"flag"
	"image/png"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"tappet/internal/observe/journal"
	"tappet/internal/testbed"
)

var pictures = flag.Bool("pictures", false, "remake the pictures in docs/dashboard")

func TestPictures(t *testing.T) {
	if !*pictures {
		t.Skip("give -pictures to remake those in the manual")
	}
	system, _ := upPlant(t)
	time.Sleep(journal.Window)
	p := open(t, system.AdminAddress, "status of 401")
	p.signIn(token)
	run(p, chromedp.Evaluate[string]("location.hash = 'map?tag=inspection'"))
	// The trends need some length.
	for range 6 {
		p.awaitRefresh()
	}
	height := run(p, chromedp.Evaluate[int64]("Math.ceil(document.body.getBoundingClientRect().height)"))
	p.do(chromedp.EmulateViewport(1440, height, chromedp.EmulateScale(1.25)))
	for _, scheme := range []string{"light", "dark"} {
		p.prefer(scheme)
		p.awaitRefresh()
		picture, err := png.Decode(bytes.NewReader(run(p, chromedp.CaptureScreenshot())))
		testbed.Must(t, err)
		var small bytes.Buffer
		testbed.Must(t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, picture))
		testbed.Must(t, os.WriteFile(filepath.Join(testbed.Root(), "docs", "dashboard", scheme+".png"), small.Bytes(), 0o644))
	}
}

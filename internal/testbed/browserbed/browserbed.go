// Package browserbed runs headless Chromium for tests.
package browserbed

import (
	"context"
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"tappet/internal/testbed"
)

// Start returns the context of a tab, in a browser that reaches only 127.0.0.1 and ends with the test.
func Start(t *testing.T, more ...chromedp.ExecAllocatorOption) context.Context {
	options := append(
		chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testbed.Need(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.StartTimeout(testbed.Patience),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-lcd-text", true),
		chromedp.Flag("font-render-hinting", "none"),
	)
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), append(options, more...)...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
	})
	return ctx
}

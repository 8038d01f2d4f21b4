package console

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/alsp/alsp/internal/alsptest"
)

func TestMain(m *testing.M) { alsptest.Main(m) }

const patience = 30 * time.Second

// browser is a headless Chromium with one page open.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		alsptest.Lacking(t, "chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closePage := chromedp.NewContext(ctx)
	t.Cleanup(closePage)
	b := &browser{t, ctx}
	b.do(chromedp.EmulateViewport(1440, 900))
	messages := chromedp.Console(ctx)
	faults := make(chan []string)
	go func() {
		var seen []string
		for message, err := range messages {
			if err == nil && message.IsException() {
				seen = append(seen, message.String())
			}
		}
		faults <- seen
	}()
	t.Cleanup(func() {
		closePage()
		for _, fault := range <-faults {
			t.Error("the page threw:", fault)
		}
	})
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) open(url string)       { b.t.Helper(); b.do(chromedp.Navigate(url)) }
func (b *browser) press(keys string)     { b.t.Helper(); b.do(chromedp.KeyEvent(keys)) }
func (b *browser) click(selector string) { b.t.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

// evaluate runs JavaScript in which text(selector) is an element's text, and scene is the page's own.
func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	script := fmt.Sprintf(`import("./scene.js").then(async ({scene}) => {
		const text = (selector) => document.querySelector(selector)?.textContent ?? "";
		return %s;
	})`, expression)
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return result
}

func (b *browser) until(condition string) {
	b.t.Helper()
	if !eventually(func() bool { return evaluate[bool](b, "!!("+condition+")") }) {
		b.t.Fatalf("%s never came true. The page says:\n%.700q", condition, evaluate[string](b, "document.body.innerText"))
	}
}

func eventually(condition func() bool) bool {
	for began := time.Now(); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > patience {
			return false
		}
	}
	return true
}

// photograph leaves a screenshot in the folder ALSP_TEST_SCREENSHOTS, if that is set.
func (b *browser) photograph(name string, width, height int64, theme string) {
	b.t.Helper()
	dir := os.Getenv("ALSP_TEST_SCREENSHOTS")
	if dir == "" {
		return
	}
	if evaluate[string](b, "document.documentElement.dataset.theme") != theme {
		evaluate[bool](b, `!document.getElementById("theme").click()`)
	}
	b.do(chromedp.EmulateViewport(width, height), chromedp.Sleep(time.Second))
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o644)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}

// fillIn presses the key that goes to a field, and types there. Unlike a keyboard, chromedp also types that key.
func (b *browser) fillIn(key, text string) { b.t.Helper(); b.press(key + "\b" + text) }

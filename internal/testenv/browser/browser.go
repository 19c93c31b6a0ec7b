// Package browser drives headless Chromium in tests, by what a person would see on the page.
package browser

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

const stepTimeout = 30 * time.Second

// Browser is one tab in a browser of its own. Its methods fail the test on any error.
type Browser struct {
	t   *testing.T
	ctx context.Context
}

// Open starts the Chromium or Chrome on this machine. An error in its console fails the test,
// apart from the note that a refused form was answered with 412 or 422.
func Open(t *testing.T) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		stop()
		stopAllocator()
		watching.Wait()
	})
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1440, 900)); err != nil {
		t.Fatalf("starting Chromium, which must be installed: %v", err)
	}
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleError || message.IsException()) && !refusedForm.MatchString(message.Text) {
				t.Errorf("browser console at %s: %s", message.URL, message)
			}
		}
	})
	return &Browser{t, ctx}
}

// Run performs any chromedp action, for what the methods do not cover.
func Run[T any](b *Browser, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
		defer cancel()
		page, _ := chromedp.Run(ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
		b.t.Fatalf("%s: %v\n%s", what, err, page)
	}
	return result
}

// Visit loads a URL.
func (b *Browser) Visit(url string) {
	b.t.Helper()
	Run(b, "visiting "+url, chromedp.Navigate(url))
}

// Fill sets the control that has this name.
func (b *Browser) Fill(name, value string) {
	b.t.Helper()
	Run(b, "filling "+name, chromedp.SetValue(chromedp.CSS(fmt.Sprintf("[name=%q]", name)), value))
}

// Value reads the control that has this name.
func (b *Browser) Value(name string) string {
	b.t.Helper()
	return Run(b, "reading "+name, chromedp.Value(chromedp.CSS(fmt.Sprintf("[name=%q]", name))))
}

// Text reads the first element that matches a CSS selector.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return Run(b, "reading "+selector, chromedp.TextContent(chromedp.CSS(selector)))
}

// Click presses the last link or button with this label, where that loads no page.
func (b *Browser) Click(label string) {
	b.t.Helper()
	Run(b, "clicking "+label, click(label))
}

// Follow presses the last link or button with this label, and waits for the page that it loads.
func (b *Browser) Follow(label string) {
	b.t.Helper()
	Run(b, "following "+label, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.RunResponse(ctx, click(label))
		return err
	}))
}

func click(label string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.JSPath(fmt.Sprintf(
		`[...document.querySelectorAll("a, button, summary")].findLast(e => e.checkVisibility() && [e.innerText.trim(), e.ariaLabel].includes(%q))`, label)))
}

// Expect waits until the page shows the text.
func (b *Browser) Expect(text string) {
	b.t.Helper()
	Run(b, "waiting for "+text, chromedp.Poll[bool](fmt.Sprintf("document.body.innerText.includes(%q)", text),
		chromedp.WithPollingInterval(50*time.Millisecond)))
}

var refusedForm = regexp.MustCompile(`^Failed to load resource: the server responded with a status of (403|412|422) `)

package browser

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/toolgate/toolgate/internal/testenv"
)

// Review checks that the page fits a phone and a desktop, and that axe-core finds nothing serious:
// by all its rules on a phone in light, and by colour contrast on a desktop in both schemes.
// If TOOLGATE_SCREENSHOTS names a folder, it also saves the page there at both widths, in light and dark.
func (b *Browser) Review(name string) {
	b.t.Helper()
	b.loadAxe()
	for _, view := range []struct {
		width         int64
		scheme, rules string
	}{
		{390, "dark", ""},
		{390, "light", allRules},
		{1440, "dark", contrastRule},
		{1440, "light", contrastRule},
	} {
		label := fmt.Sprintf("%s-%d-%s", name, view.width, view.scheme)
		b.emulate(view.width, view.scheme)
		if Run(b, "measuring", chromedp.Evaluate[bool]("document.documentElement.scrollWidth > innerWidth")) {
			b.t.Errorf("%s scrolls sideways", label)
		}
		if view.rules != "" {
			for _, finding := range Run(b, "running axe-core", chromedp.Evaluate[[]string](fmt.Sprintf(seriousFindings, view.rules), chromedp.EvalAwaitPromise)) {
				b.t.Errorf("%s: %s", label, finding)
			}
		}
		if folder := os.Getenv("TOOLGATE_SCREENSHOTS"); folder != "" {
			if err := os.WriteFile(filepath.Join(folder, label+".png"), Run(b, "taking a screenshot", chromedp.FullScreenshot(100)), 0o644); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

const (
	allRules        = `undefined`
	contrastRule    = `["color-contrast"]`
	seriousFindings = `axe.run({runOnly: %s, resultTypes: ["violations"], preload: false}).then(({violations}) => violations
		.filter(v => ["serious", "critical"].includes(v.impact))
		.map(v => v.id + " (" + v.nodes.length + "): " + v.nodes[0].html + "\n" + v.nodes[0].failureSummary))`
)

// loadAxe evaluates the library, since the content security policy would refuse a script tag.
func (b *Browser) loadAxe() {
	b.t.Helper()
	dir := filepath.Join(testenv.Root(b.t), "internal", "testenv")
	testenv.InstallPackages(b.t, dir)
	source, err := os.ReadFile(filepath.Join(dir, "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		b.t.Fatal(err)
	}
	Run(b, "loading axe-core", chromedp.Evaluate[bool](string(source)+"\n;true"))
}

func (b *Browser) emulate(width int64, scheme string) {
	b.t.Helper()
	Run(b, "resizing", chromedp.EmulateViewport(width, 800))
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
		b.t.Fatal(err)
	}
}

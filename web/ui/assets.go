package ui

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"sync"
)

//go:embed static
var static embed.FS

// AssetRoute is the route pattern under which ServeAsset must be mounted.
const AssetRoute = "/static/{version}/{file}"

// assetVersion changes with any asset, so that browsers may keep each for good.
var assetVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	entries, _ := fs.ReadDir(static, "static") // Embedded files cannot fail to read.
	for _, entry := range entries {
		content, _ := static.ReadFile("static/" + entry.Name())
		hash.Write(content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
})

func asset(file string) string { return "/static/" + assetVersion() + "/" + file }

// ServeAsset serves a style sheet, script or image.
func ServeAsset(w http.ResponseWriter, r *http.Request) {
	// In a rolling upgrade another version's URL may land here: it is answered, but not cached.
	if r.PathValue("version") == assetVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, static, "static/"+path.Base(r.URL.Path))
}

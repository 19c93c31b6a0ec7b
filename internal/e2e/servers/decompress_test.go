package servers

import (
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/toolgate/toolgate/internal/testenv/stack"
	"github.com/toolgate/toolgate/internal/upstream"
)

func compressed(encoding string, encoder func(io.Writer) io.WriteCloser, result string) func(http.ResponseWriter, stack.Received) {
	return func(w http.ResponseWriter, r stack.Received) {
		w.Header().Set("Content-Encoding", encoding)
		w.Header().Set("Content-Type", "application/json")
		body := encoder(w)
		defer body.Close()
		_, _ = io.WriteString(body, r.Response(result))
	}
}

func TestAServerThatCompressesUnaskedIsListedAndCalled(t *testing.T) {
	t.Parallel()
	team := stack.Start(t).SignUp()
	zipped := func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }
	for name, encoder := range map[string]func(io.Writer) io.WriteCloser{
		"gzip":         zipped,
		"deflate zlib": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
		"deflate raw":  func(w io.Writer) io.WriteCloser { raw, _ := flate.NewWriter(w, 1); return raw },
		"br":           func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
		"zstd":         func(w io.Writer) io.WriteCloser { encoder, _ := zstd.NewWriter(w); return encoder },
	} {
		t.Log(name)
		encoding, _, _ := strings.Cut(name, " ")
		source := stack.NewUpstream(t)
		source.Handle("tools/list", compressed(encoding, encoder, `{"tools":[{"name":"read","inputSchema":{"type":"object"}}]}`))
		source.Handle("tools/call", compressed(encoding, encoder, `{"content":[{"type":"text","text":"plain"}]}`))
		server := team.Register(source.URL)
		server.Get("").Has("status", "ok")
		server.Agent(stack.AllowAll).Call("read", "").Has("result.content.0.text", "plain")
	}

	source := stack.NewUpstream(t)
	source.Handle("tools/list", compressed("compress", zipped, `{"tools":[]}`))
	server := team.Register(source.URL)
	server.Get("").Says("compressed as")
	source.Handle("tools/list", compressed("gzip", zipped, `{"tools":[]`+strings.Repeat(" ", upstream.MaxCatalogueBytes)+`}`))
	server.Expect(200, "POST /sync", "").Says("over 32 MiB")
}

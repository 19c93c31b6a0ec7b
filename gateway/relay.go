package gateway

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/toolgate/toolgate/internal/mcp"
)

const (
	maxReplyBytes = 128 << 20
	maxErrorBytes = 1 << 20
)

var (
	errClientGone = errors.New("the client has gone")
	errResumable  = errors.New("the stream ended, and can be resumed")
	errNoResult   = errors.New("its stream ended before the result")
)

// relay passes the server's reply to the client.
func (x *exchange) relay(response *http.Response) error {
	body, err := decoded(response)
	if err != nil {
		return err
	}
	media, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	switch status := response.StatusCode; {
	case status >= http.StatusMultipleChoices:
		return x.relayRefusal(response, body)
	case x.call != nil && !x.call.IsRequest():
		x.client.send(http.StatusAccepted, "", nil)
		return nil
	case x.request.Method == http.MethodDelete:
		x.client.send(status, "", nil)
		return nil
	case strings.EqualFold(strings.TrimSpace(media), mcp.MediaSSE):
		return x.relayStream(status, body)
	}
	return x.relayJSON(response, body)
}

// decoded undoes the compression that some servers apply without being asked.
func decoded(response *http.Response) (io.Reader, error) {
	switch encoding := strings.ToLower(strings.Join(response.Header["Content-Encoding"], ", ")); {
	case encoding == "" || encoding == "identity" || response.ContentLength == 0:
		return response.Body, nil
	case encoding == "gzip" || encoding == "x-gzip":
		return gzip.NewReader(response.Body)
	case encoding == "deflate":
		return zlib.NewReader(response.Body)
	default:
		return nil, fmt.Errorf("its reply is compressed as %.40q, which the gateway cannot inspect", encoding)
	}
}

func (x *exchange) relayJSON(response *http.Response, body io.Reader) error {
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), 1<<20)+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(body, maxReplyBytes+1)); err != nil {
		return err
	}
	if buffer.Len() > maxReplyBytes {
		return mcp.ErrTooLarge
	}
	reply := buffer.Bytes()
	if len(reply) > 0 {
		var err error
		if reply, err = x.inspect(reply); err != nil {
			return err
		}
	}
	x.client.sendJSON(response.StatusCode, reply)
	return nil
}

// relayRefusal passes on an HTTP error, by which clients learn to fall back or to start again.
func (x *exchange) relayRefusal(response *http.Response, body io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(body, maxErrorBytes))
	if err != nil {
		return err
	}
	text, contentType := []byte(x.grant.endpoint.Conceal(string(text))), "text/plain; charset=utf-8"
	if inspected, err := x.inspect(text); err == nil {
		text, contentType = inspected, mcp.MediaJSON
	} else if bytes.Contains(text, []byte("{")) {
		text = []byte(http.StatusText(response.StatusCode))
	}
	x.client.send(response.StatusCode, contentType, text)
	return nil
}

func (x *exchange) relayStream(status int, body io.Reader) error {
	x.client.beginStream(status)
	events, resumable := mcp.NewEventReader(body, maxReplyBytes), false
	for {
		event, err := events.Next()
		if err != nil {
			return x.streamEnded(err, resumable)
		}
		// Text with no brace cannot be taken for a message: the empty event that primes resumption is such.
		if bytes.Contains(event.Data, []byte("{")) {
			if event.Data, err = x.inspect(event.Data); err != nil {
				return err
			}
		}
		if len(event.ID) > 0 {
			event.ID, resumable = x.wrapEventID(event.ID), true
		}
		if err := x.client.sendEvent(event); err != nil {
			return errClientGone
		}
	}
}

func (x *exchange) streamEnded(err error, resumable bool) error {
	switch {
	case x.call == nil || x.call.answered:
		return nil
	case errors.Is(err, mcp.ErrTooLarge):
		return err
	case resumable:
		return errResumable
	case errors.Is(err, io.EOF):
		return errNoResult
	}
	return err
}

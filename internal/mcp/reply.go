package mcp

import (
	"fmt"
	"strconv"
)

// JSON-RPC error codes. Toolgate's own lie outside the range that JSON-RPC reserves.
const (
	CodeParse            = -32700
	CodeInvalidRequest   = -32600
	CodeMethodNotFound   = -32601
	CodeInvalidParams    = -32602
	CodeHeaderMismatch   = -32020
	CodeBadRevision      = -32022
	CodeURLElicitation   = -32042 // only in 2025-11-25
	CodeResourceNotFound = -32002 // until 2025-11-25

	CodeUnauthorised   = -31001
	CodeDenied         = -31002
	CodeUnavailable    = -31003
	CodeUpstream       = -31004
	CodeUnknownSession = -31005
)

// Error is a JSON-RPC error.
type Error struct {
	Code    int
	Message string
	Data    Value
}

// Errorf makes an [Error].
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Response returns the error as the response to a request. With no id, it has none.
func (e *Error) Response(id Value) Value {
	body := Object{{"code", Int(e.Code)}, {"message", String(e.Message)}}.With("data", e.Data)
	return response(id, "error", body)
}

// ToolFailure returns a response that tells the model that its call failed, and why.
func ToolFailure(id Value, revision Revision, text string, meta Object) Value {
	content := Object{{"type", String("text")}, {"text", String(text)}}
	return Result(id, revision, Object{{"isError", Value("true")}, {"content", Array([]Value{content.Value()})}, {"_meta", meta.Value()}})
}

// Result returns the response that completes a request.
func Result(id Value, revision Revision, result Object) Value {
	if revision.Stateless() {
		result = result.With("resultType", String("complete"))
	}
	return response(id, "result", result)
}

// UncachedResult is [Result] for a method whose result must say how it may be cached.
func UncachedResult(id Value, revision Revision, result Object) Value {
	if revision.Stateless() {
		result = append(result, Member{"ttlMs", Int(0)}, Member{"cacheScope", String("private")})
	}
	return Result(id, revision, result)
}

func response(id Value, kind string, body Object) Value {
	return Object{{"jsonrpc", String("2.0")}}.With("id", id).With(kind, body.Value()).Value()
}

// Int returns n as a JSON number.
func Int(n int) Value { return strconv.AppendInt(nil, int64(n), 10) }

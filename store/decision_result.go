package store

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/google/uuid"
)

// A result that is for its owner alone is stored in a wrapper, which so stays with it through the
// journal, amendments and any later change to the server.
var ownersOnly = []byte(`["owner",`)

// StoredResult returns a call's result, which may be nil, as the log keeps it.
func StoredResult(result json.RawMessage, forOwnerAlone bool) json.RawMessage {
	if forOwnerAlone && len(result) > 0 {
		return slices.Concat(ownersOnly, result, []byte("]"))
	}
	if bytes.HasPrefix(result, ownersOnly) { // no server may hide its answer from the log's readers
		result, _ = json.Marshal(string(result))
	}
	return result
}

// ShownTo returns the entry with its result as a person, or with nil an API key, may see it.
func (d Decision) ShownTo(reader *uuid.UUID) Decision {
	inner, wrapped := bytes.CutPrefix(d.Result, ownersOnly)
	if !wrapped {
		return d
	}
	if d.Result, d.ResultWithheld = nil, reader == nil || d.UserID == nil || *reader != *d.UserID; !d.ResultWithheld {
		d.Result = inner[:len(inner)-1]
	}
	return d
}

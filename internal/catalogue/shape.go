package catalogue

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/rawjson"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Past these, a string in a caller's data is prose, which no person has reviewed.
const maxDataWords, maxDataBytes = 8, 200

// ownTool is a definition that one caller was listed.
type ownTool struct {
	listed mcp.Value
	// shown is nil while its shape has not been accepted.
	shown mcp.Value
	// schema is set if its data is the catalogue's own, so that calls can be held to it. Other data may
	// have changed since it was listed, and is left for the server to check.
	schema *policy.Schema
}

// Shapes returns the catalogue for callers to whom the server may list data of their own. It gives away
// none of the data in its definitions, and holds no call to it. Its Bytes are those that it adds.
func (s *Snapshot) Shapes() *Snapshot {
	shapes := *s
	shapes.shapes, shapes.bytes, shapes.tools, shapes.listed = true, 0, make(map[string]*pin, len(s.tools)), slices.Clone(s.listed)
	for name, whole := range s.tools {
		p := *whole
		if p.shape = mcp.Shape(mcp.Value(p.entry.AcceptedDefinition)); p.shape == nil && p.entry.AcceptedDefinition != nil {
			p.known.Review = policy.ReviewRequired // its data cannot be told from the rest
		}
		p.inputSchema = inputSchema(mcp.Shape(mcp.Object{{Name: "inputSchema", Value: orTrue(p.inputSchema)}}.Value()))
		if p.schema = p.known.Schema; whole.inputSchema != nil && !bytes.Equal(p.inputSchema, whole.inputSchema) {
			p.known.Schema = policy.NewSchema(p.inputSchema)
		}
		shapes.tools[name], shapes.bytes = &p, shapes.bytes+p.bytes(p.shape)+cap(p.inputSchema)
	}
	for i, tool := range shapes.listed {
		shapes.listed[i] = shapes.tools[tool.Name].known
	}
	return &shapes
}

func orTrue(schema mcp.Value) mcp.Value {
	if schema == nil {
		return mcp.Value("true")
	}
	return schema
}

// WithListing adds to [Snapshot.Shapes] what one caller was last listed. Its Bytes are those that it adds.
func (s *Snapshot) WithListing(listing []byte) *Snapshot {
	with := *s
	with.own, with.bytes = map[string]ownTool{}, 3*len(listing)
	definitions, _ := mcp.ParseArray(listing) // it is the syncer's own, or nothing
	for _, definition := range definitions {
		tool, err := mcp.ParseTool(definition)
		if err != nil {
			continue
		}
		own := ownTool{listed: definition}
		if p := s.tools[tool.Name]; p != nil && p.acceptsShape(tool) {
			if own.shown = p.withSafeData(tool); mcp.SameDefinition(definition, mcp.Value(p.entry.AcceptedDefinition)) {
				own.schema = p.schema
			}
		}
		with.own[tool.Name], with.bytes = own, with.bytes+200
	}
	if len(with.own) > 0 {
		with.ownDigest = store.Digest(listing)
	}
	return &with
}

// OwnDigest changes with the caller's own data. It is zero if there is none.
func (s *Snapshot) OwnDigest() uuid.UUID {
	if s == nil {
		return uuid.Nil
	}
	return s.ownDigest
}

func shapeOf(tool mcp.Tool) (mcp.Tool, error) { return mcp.ParseTool(mcp.Shape(tool.Definition)) }

func (p *pin) acceptsShape(tool mcp.Tool) bool {
	if p.shape == nil || accepted(&p.entry, tool.Fingerprint) {
		return p.shape != nil
	}
	shape, err := shapeOf(tool)
	return err == nil && (accepted(&p.entry, shape.Fingerprint) || bytes.Equal(shape.Definition, p.shape) || mcp.SameDefinition(shape.Definition, p.shape))
}

// withSafeData leaves out data that could instruct a model, unless it was accepted with the tool.
func (p *pin) withSafeData(tool mcp.Tool) mcp.Value {
	if accepted(&p.entry, tool.Fingerprint) {
		return tool.Definition
	}
	// Only so many are looked for, since each search reads the whole definition.
	searches := 64
	return mcp.FilterData(tool.Definition, func(data mcp.Value) bool {
		if isPlainData(data) {
			return true
		}
		searches--
		return searches >= 0 && bytes.Contains(p.entry.AcceptedDefinition, data)
	})
}

// isPlainData reads the strings together too, since a sentence can be spread over a list.
func isPlainData(data mcp.Value) bool {
	var texts []string
	for start, end := rawjson.Next(data, 0); start < len(data); start, end = rawjson.Next(data, end) {
		if data[start] != '"' {
			continue
		}
		text := mcp.Text(data[start:end])
		words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '_' })
		if len(text) > maxDataBytes || len(words) > maxDataWords || strings.ContainsFunc(text, unicode.IsControl) {
			return false
		}
		texts = append(texts, words...)
	}
	return !risk.Poisoned(data) && !risk.Poisoned(mcp.String(strings.Join(texts, " ")))
}

// visibleToOne is [Snapshot.VisibleDefinition] for a definition that may hold the caller's own data.
func (s *Snapshot) visibleToOne(name string, p *pin, definition mcp.Value) mcp.Value {
	tool, err := mcp.ParseTool(definition)
	switch {
	case err != nil || p.known.Review == policy.ReviewRequired:
		return nil
	case !s.pinned, p.acceptsShape(tool), s.onChange == store.OnChangeAccept && !risk.Poisoned(mcp.Shape(definition)):
		return p.withSafeData(tool)
	case s.onChange == store.OnChangeBlock:
		return nil
	}
	return s.Definition(name)
}

// ownNews is what one caller's list adds to what is known.
type ownNews struct {
	// tools are those that the catalogue lacks, or has as removed.
	tools []mcp.Tool
	// differs says that a shape is not the accepted one, for this caller or for all.
	differs bool
	// listing is the caller's, with this list taken in, and changed says that it is not as it was.
	listing []byte
	changed bool
}

func (s *Snapshot) newsIn(definitions []mcp.Value) (news ownNews) {
	listing := make(map[string]mcp.Value, len(s.own))
	for name, own := range s.own {
		listing[name] = own.listed
	}
	before := joinListing(listing)
	tools, _ := parseTools(definitions)
	for _, tool := range tools {
		p := s.tools[tool.Name]
		if p == nil || p.entry.Status == store.ToolRemoved {
			news.tools = append(news.tools, tool)
		}
		switch {
		case p != nil && p.shape != nil && !p.acceptsShape(tool):
			news.differs = news.differs || !awaitsReview(&p.entry)
		case bytes.Equal(tool.Definition, mcp.Shape(tool.Definition)):
			delete(listing, tool.Name)
		default:
			listing[tool.Name] = tool.Definition
		}
	}
	news.listing = joinListing(listing)
	news.changed = !bytes.Equal(before, news.listing)
	return news
}

// joinListing leaves out the definitions that do not fit. Its order lets equal listings be kept once.
func joinListing(byName map[string]mcp.Value) []byte {
	var definitions []mcp.Value
	room := maxListingBytes
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if definition := byName[name]; len(definition) < room {
			definitions, room = append(definitions, definition), room-len(definition)-1
		}
	}
	return mcp.Array(definitions)
}

// impersonal returns what a catalogue may hold of a definition that was listed to one caller. Only a
// sync, which an admin asked for, may change a tool that the catalogue has.
func (in toolUpdate) impersonal(entry *store.Tool, tool mcp.Tool) (mcp.Tool, error) {
	if entry != nil && !in.whole {
		return mcp.Tool{Name: entry.Name, Definition: mcp.Value(entry.Definition), Fingerprint: entry.Fingerprint}, nil
	}
	shape, err := shapeOf(tool)
	if err != nil || entry == nil {
		return shape, err
	}
	for _, known := range [][]byte{entry.AcceptedDefinition, entry.Definition} {
		if mcp.SameDefinition(shape.Definition, mcp.Shape(known)) {
			return mcp.ParseTool(known)
		}
	}
	return shape, nil
}

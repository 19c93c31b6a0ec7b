package webhook

import (
	"encoding/json"
	"strings"

	"github.com/toolgate/toolgate/store"
)

// body returns what a webhook is sent for a queued message.
func body(payload []byte, format store.WebhookFormat, publicURL string) ([]byte, error) {
	var m message
	if err := json.Unmarshal(payload, &m); err != nil {
		return nil, err
	}
	m.URL = strings.TrimRight(publicURL, "/") + m.URL
	if format == store.WebhookSlack {
		return json.Marshal(m.forSlack())
	}
	m.Details = nil
	return json.Marshal(m)
}

func (m message) forSlack() slackMessage {
	blocks := []slackBlock{plainSection(m.Summary)}
	for _, detail := range m.Details {
		blocks = append(blocks, plainSection(detail))
	}
	link := slackText{Type: "mrkdwn", Text: "<" + slackEscaper.Replace(m.URL) + "|Open in Toolgate>"}
	return slackMessage{Text: slackEscaper.Replace(m.Summary), Parse: "none", Blocks: append(blocks, slackBlock{"section", link})}
}

// maxSection is the longest text that Slack takes in a section.
const maxSection = 3000

// plainSection cannot mention, link or format, whatever a stranger has put in it.
func plainSection(text string) slackBlock {
	escaped := slackEscaper.Replace(text)
	for keep := maxSection - 8; len(escaped) > maxSection; keep -= keep / 8 {
		escaped = slackEscaper.Replace(store.CleanText(text, keep))
	}
	return slackBlock{"section", slackText{Type: "plain_text", Text: escaped, Emoji: new(false)}}
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

type slackMessage struct {
	Text   string       `json:"text"` // for notifications
	Markup bool         `json:"mrkdwn"`
	Parse  string       `json:"parse"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji *bool  `json:"emoji,omitempty"` // only for plain text
}

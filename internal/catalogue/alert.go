package catalogue

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/store"
)

// Alert says that a tool is new, changed or gone.
type Alert struct {
	Name          string           `json:"name"`
	Status        store.ToolStatus `json:"status"`
	Fingerprint   string           `json:"fingerprint"`
	SchemaChanged bool             `json:"schema_changed"`
}

func alert(ctx context.Context, tx *store.Tx, server store.Server, known, changed []store.Tool) error {
	before := make(map[string]store.Tool, len(known))
	for _, entry := range known {
		before[entry.Name] = entry
	}
	var alerts []Alert
	for _, entry := range changed {
		if old := before[entry.Name]; old.Fingerprint != entry.Fingerprint || old.Status != entry.Status {
			alerts = append(alerts, Alert{entry.Name, entry.Status, entry.Fingerprint, schemaChanged(old.AcceptedDefinition, entry.Definition)})
		}
	}
	after, err := json.Marshal(alerts)
	if err != nil || len(alerts) == 0 {
		return err
	}
	if err := tx.RecordChange(ctx, store.Change{Actor: "toolgate", Action: "catalogue.change", TargetID: server.ID, TargetName: server.Name, After: after}); err != nil {
		return err
	}
	if len(known) == 0 && server.SyncedAt == nil {
		return nil // a first catalogue raises no alert
	}
	what := "The tool " + alerts[0].Name + " has"
	if len(alerts) > 1 {
		what = strconv.Itoa(len(alerts)) + " tools have"
	}
	return webhook.Announce(ctx, tx, webhook.Event{
		Type: webhook.EventToolsChanged, ServerID: server.ID, Summary: what + " changed on " + server.Name + ".",
		Path: "/orgs/" + server.OrgID.String() + "/servers/" + server.Slug,
		Data: toolsChanged{server.ID, server.Name, alerts},
	})
}

type toolsChanged struct {
	ServerID   uuid.UUID `json:"server_id"`
	ServerName string    `json:"server_name"`
	Tools      []Alert   `json:"tools"`
}

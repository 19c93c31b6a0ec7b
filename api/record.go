package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

const (
	keepAliveEvery = 15 * time.Second
	// readerPatience is how long a tail waits for a reader that has stopped reading.
	readerPatience = 30 * time.Second
)

func recordRoutes(rs routes) {
	handle(rs, get(orgPath+"/decisions/feed", "Read the decision feed"), func(ctx context.Context, in *struct {
		InOrg
		DecisionFilters
		Paging
	}) (store.Feed, error) {
		return org(ctx).DecisionFeed(ctx, in.query(), in.page())
	})
	register(rs, get(orgPath+"/decisions/live", "Tail decisions"), rs.tailDecisions)
	register(rs, get(orgPath+"/decisions/export", "Export decisions"), rs.exportDecisions)
	handle(rs, get(orgPath+"/usage", "Get usage by hour"), func(ctx context.Context, in *struct {
		InOrg
		CallFilters
	}) (store.Activity, error) {
		return org(ctx).Activity(ctx, in.query())
	})
	handle(rs, get(orgPath+"/changes", "List changes"), func(ctx context.Context, in *struct {
		InOrg
		Paging
		Action   string    `query:"action" doc:"Such as server.update, or server for all of its kind"`
		Actor    string    `query:"actor"`
		TargetID uuid.UUID `query:"target_id"`
		Since    time.Time `query:"since"`
		Until    time.Time `query:"until"`
	}) (store.List[store.Change], error) {
		filter := store.ChangeFilter{Action: in.Action, Actor: in.Actor, TargetID: in.TargetID, Since: in.Since, Until: in.Until}
		return org(ctx).Changes(ctx, filter, in.page())
	})
	webhookRoutes(rs.tagged("Webhooks"))
}

func (rs routes) exportDecisions(ctx context.Context, in *struct {
	InOrg
	DecisionFilters
	Format string `query:"format" enum:"jsonl,csv" default:"jsonl"`
}) (*huma.StreamResponse, error) {
	export, err := org(ctx).ExportDecisions(ctx, in.query(), in.Format)
	return &huma.StreamResponse{Body: func(reply huma.Context) {
		reply.SetHeader("Content-Type", export.ContentType)
		reply.SetHeader("Content-Disposition", "attachment; filename="+export.Filename)
		if err := export.Write(reply.BodyWriter()); err != nil {
			_ = rs.problem(ctx, "export-decisions", err) // logs a fault
			panic(http.ErrAbortHandler)                  // part of a file must not pass for the whole
		}
	}}, err
}

func (rs routes) tailDecisions(ctx context.Context, in *struct {
	InOrg
	DecisionFilters
	Cursor    string `query:"cursor" doc:"A cursor of the feed. Without one, the tail starts now."`
	LastEvent string `header:"Last-Event-ID"`
}) (*huma.StreamResponse, error) {
	first, err := org(ctx).DecisionFeed(ctx, in.query(), store.Page{Cursor: cmp.Or(in.LastEvent, in.Cursor, store.FeedNow)})
	return &huma.StreamResponse{Body: func(reply huma.Context) {
		_, w := humachi.Unwrap(reply)
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("X-Accel-Buffering", "no")
		stream := http.NewResponseController(w)
		defer func() { _ = stream.SetWriteDeadline(time.Time{}) }()
		var lastSent time.Time
		err := org(ctx).TailDecisions(ctx, in.query(), first, func(feed store.Feed) error {
			if len(feed.Items) == 0 && time.Since(lastSent) < keepAliveEvery {
				return nil
			}
			lastSent = time.Now()
			var events strings.Builder
			for _, row := range feed.Items {
				data, err := json.Marshal(row)
				if err != nil {
					return err
				}
				fmt.Fprintf(&events, "id: %s\nevent: decision\ndata: %s\n\n", row.FeedCursor(), data)
			}
			_ = stream.SetWriteDeadline(lastSent.Add(readerPatience))
			// A bare id keeps the connection alive, and is where a reader resumes.
			if _, err := fmt.Fprintf(w, "%sid: %s\n\n", &events, feed.NextCursor); err != nil {
				return err
			}
			return stream.Flush()
		})
		if err != nil {
			_ = rs.problem(ctx, "tail-decisions", err) // logs a fault
		}
	}}, err
}

package control

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/redact"
	"github.com/toolgate/toolgate/store"
)

// exportBytes is roughly what an export holds: a page, and its text.
const exportBytes = 6 << 20

// Export is a file of decisions that is ready to be written.
type Export struct {
	Filename, ContentType string
	// Write reads a page at a time, so a slow reader holds no database connection. It must be called, once.
	Write func(io.Writer) error
}

// Export exports all that matches, newest first, as jsonl or csv.
func (d Decisions) Export(ctx context.Context, query DecisionQuery, format string) (Export, error) {
	export, writeRows, heading := Export{Filename: "decisions." + format, ContentType: "application/x-ndjson"}, writeJSONLines, ""
	if format == "csv" {
		export.ContentType, writeRows, heading = "text/csv; charset=utf-8", writeCSV, csvHeading
	} else if format != "jsonl" {
		return export, invalid("", "The format must be jsonl or csv.")
	}
	exports := &d.org.service.exports
	if acquired := exports.TryAcquire(d.org.ID, 1); !acquired {
		return export, refuse(Busy, "Too many exports are running. Try again when one has ended.")
	}
	page, err := d.List(ctx, query, store.Page{Limit: store.MaxPageSize})
	if err != nil {
		exports.Release(d.org.ID, 1)
		return export, err
	}
	export.Write = func(w io.Writer) (err error) {
		defer exports.Release(d.org.ID, 1)
		for text := bytes.NewBufferString(heading); err == nil; {
			fair.CPU.Run(d.org.ID, func() { err = writeRows(text, page.Items) })
			if page.Items = nil; err == nil {
				_, err = text.WriteTo(w)
			}
			if err != nil || page.NextCursor == "" {
				break
			}
			page, err = d.List(ctx, query, store.Page{Limit: store.MaxPageSize, Cursor: page.NextCursor})
		}
		return err
	}
	return export, nil
}

func writeJSONLines(w io.Writer, rows []store.Decision) error {
	encoder := json.NewEncoder(w)
	for _, row := range rows {
		if err := encoder.Encode(row); err != nil {
			return err
		}
	}
	return nil
}

const csvHeading = "at,id,server,agent,grant,method,tool,decision,code,rule,message,outcome,duration_ms,count,arguments," +
	"policy,policy_version,approval_id,server_id,agent_id,grant_id,session,client_ip,trace_id," +
	"marks,masked_secrets,masked_pii,shadow_decision,shadow_code,shadow_rule,approved_by,rejected_by," +
	"user_id,user_email,guardrail_id,result\n"

func writeCSV(w io.Writer, rows []store.Decision) error {
	records := make([][]string, len(rows))
	for i, d := range rows {
		var version string
		if d.PolicyVersion != nil {
			version = strconv.Itoa(*d.PolicyVersion)
		}
		var masked redact.Count
		if d.Masked != nil {
			masked = d.Masked.Arguments.Plus(d.Masked.Results)
		}
		var shadow store.ShadowVerdict
		assign(&shadow, d.Shadow)
		records[i] = []string{
			d.At.UTC().Format(time.RFC3339Nano), d.ID.String(), d.ServerName, d.AgentName, d.GrantName, d.Method, d.Tool, d.Decision,
			d.Code, d.Rule, d.Message, string(d.Outcome), strconv.Itoa(d.DurationMS), strconv.Itoa(d.Count), string(d.Arguments),
			d.PolicyName, version, idCell(d.ApprovalID), d.ServerID.String(), d.AgentID.String(), d.GrantID.String(), d.Session, d.ClientIP, d.TraceID,
			string(d.Marks), strconv.Itoa(masked.Secrets), strconv.Itoa(masked.PII), shadow.Decision, shadow.Code, shadow.Rule,
			d.ApprovedBy, d.RejectedBy, idCell(d.UserID), d.UserEmail, idCell(d.GuardrailID), string(d.Result),
		}
		for j, cell := range records[i] {
			records[i][j] = notAFormula(cell)
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

func idCell(id *uuid.UUID) string {
	if id == nil {
		return ""
	}
	return id.String()
}

// notAFormula marks as text a cell that a spreadsheet might run.
func notAFormula(cell string) string {
	if strings.IndexAny(strings.TrimLeftFunc(cell, unicode.IsSpace), "=+-@＝＋－＠") == 0 || strings.IndexAny(cell, "\t\r\n") == 0 {
		return "'" + cell
	}
	return cell
}

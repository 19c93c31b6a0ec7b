package control

import (
	"context"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"github.com/toolgate/toolgate/internal/redact"
	"github.com/toolgate/toolgate/store"
)

// Export exports all that matches, newest first, as jsonl or csv.
func (d Decisions) Export(ctx context.Context, query DecisionQuery, format string) (Export, error) {
	export, writeRows, heading := Export{Filename: "decisions." + format, ContentType: "application/x-ndjson"}, writeJSONLines, ""
	if format == "csv" {
		export.ContentType, writeRows, heading = csvType, writeCSV, csvHeading
	} else if format != "jsonl" {
		return export, invalid("", "The format must be jsonl or csv.")
	}
	list := func(page store.Page) (store.List[store.Decision], error) { return d.List(ctx, query, page) }
	return startExport(d.org, export, heading, list, writeRows)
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
	}
	return writeCells(w, records)
}

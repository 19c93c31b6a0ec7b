-- The decision log and the change log. The application may add to them and read them, no more.
-- They have no foreign keys: a record outlives what it describes.

-- +goose Up
CREATE TABLE decisions (
  org_id         uuid NOT NULL,
  at             timestamptz NOT NULL,
  id             uuid NOT NULL,
  server_id      uuid NOT NULL,
  agent_id       uuid NOT NULL,
  grant_id       uuid NOT NULL,
  policy_id      uuid,
  policy_version integer,
  method         text NOT NULL,
  tool           text NOT NULL,
  arguments      json,
  decision       text NOT NULL,
  code           text NOT NULL,
  rule           text NOT NULL,
  message        text NOT NULL,
  approval_id    uuid,
  session        text NOT NULL,
  client_ip      text NOT NULL,
  trace_id       text NOT NULL,
  outcome        text NOT NULL,
  duration_ms    integer NOT NULL,
  count          integer NOT NULL,
  charges        json,
  PRIMARY KEY (org_id, at, id)
) PARTITION BY RANGE (at);
CREATE TABLE decisions_default PARTITION OF decisions DEFAULT;

CREATE TABLE changes (
  org_id      uuid NOT NULL,
  id          uuid NOT NULL,
  at          timestamptz NOT NULL DEFAULT now(),
  actor_id    uuid,
  actor       text NOT NULL,
  action      text NOT NULL,
  target_id   uuid NOT NULL,
  target_name text NOT NULL,
  before      json,
  after       json,
  PRIMARY KEY (org_id, id)
);

CALL isolate('decisions', privileges => 'SELECT, INSERT');
CALL isolate('changes', privileges => 'SELECT, INSERT');

-- The one way to touch a written row: a call that had no outcome yet gets one, once.
-- +goose StatementBegin
CREATE FUNCTION finish_decision(call_at timestamptz, call_id uuid, ended text, took integer, charged json) RETURNS void
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
  UPDATE decisions SET outcome = ended, duration_ms = took, charges = charged
  WHERE org_id = current_org() AND at = call_at AND id = call_id
    AND outcome IN ('running', 'unknown') AND ended <> 'running';
END;
-- +goose StatementEnd

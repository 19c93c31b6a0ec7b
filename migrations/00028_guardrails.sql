-- A guardrail is a policy of no server, which keeps it out of every query of schema 17.

-- +goose Up
ALTER TABLE policies ALTER server_id DROP NOT NULL, ADD FOREIGN KEY (org_id) REFERENCES organisations ON DELETE CASCADE;
CREATE UNIQUE INDEX ON policies (org_id, name) WHERE server_id IS NULL;

-- An empty list means all. A deleted server stays in its list, so that the list never widens.
CREATE TABLE guardrails (
  id               uuid PRIMARY KEY,
  org_id           uuid NOT NULL,
  server_ids       uuid[] NOT NULL,
  group_ids        uuid[] NOT NULL,
  -- The outside check, if there is one. Its whole URL and its signing secret are sealed.
  check_url        text NOT NULL,
  check_timeout_ms integer NOT NULL,
  sealed           bytea,
  FOREIGN KEY (org_id, id) REFERENCES policies (org_id, id) ON DELETE CASCADE
);
CREATE INDEX ON guardrails (org_id);
CALL isolate('guardrails');

-- Null where the grant's own policy asked.
ALTER TABLE approvals ADD guardrail_id uuid, ADD guardrail_version integer;

-- The override that an admin last set. Guardrails go by it alone while it is the override.
ALTER TABLE tools ADD admin_override text NOT NULL DEFAULT '';

-- Requests for approval, and what signing in needs besides a password.

-- +goose Up
CREATE TABLE approvals (
  id              uuid PRIMARY KEY,
  org_id          uuid NOT NULL,
  grant_id        uuid NOT NULL,
  digest          bytea NOT NULL,
  tool            text NOT NULL,
  sealed          bytea NOT NULL,
  policy_id       uuid NOT NULL,
  policy_version  integer NOT NULL,
  rule            text NOT NULL,
  message         text NOT NULL,
  by_owner        boolean NOT NULL,
  status          text NOT NULL CHECK (status IN ('pending', 'approved', 'rejected', 'spent', 'expired')),
  note            text NOT NULL DEFAULT '',
  decided_by      text NOT NULL DEFAULT '',
  decided_at      timestamptz,
  spent_at        timestamptz,
  previous_run_at timestamptz,
  expires_at      timestamptz NOT NULL,
  created_at      timestamptz NOT NULL DEFAULT clock_timestamp(),
  FOREIGN KEY (org_id, grant_id) REFERENCES grants (org_id, id) ON DELETE CASCADE
);
CREATE INDEX ON approvals (grant_id, digest, created_at);
CREATE INDEX ON approvals (org_id, id);
CREATE INDEX ON approvals (org_id, expires_at) WHERE status = 'pending';
CALL isolate('approvals');

-- A sign-in token carries the epoch, so raising it ends every one.
ALTER TABLE users ADD COLUMN epoch integer NOT NULL DEFAULT 0, ADD COLUMN sign_on text UNIQUE;

CREATE FUNCTION account_for_sign_on(subject text) RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC SELECT id FROM users WHERE sign_on = subject; END;

CREATE FUNCTION org_for_slug(wanted text) RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC SELECT id FROM organisations WHERE slug = wanted; END;

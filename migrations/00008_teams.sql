-- API keys, invitations, and servers that members may connect their own agents to.

-- +goose Up
CREATE TABLE api_keys (
  id          uuid PRIMARY KEY,
  org_id      uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
  hash        bytea NOT NULL UNIQUE,
  name        text NOT NULL,
  role        text NOT NULL CHECK (role IN ('admin', 'policy_manager', 'approver', 'viewer')),
  can_approve boolean NOT NULL,
  expires_at  timestamptz,
  created_by  text NOT NULL,
  created_at  timestamptz NOT NULL DEFAULT now(),
  UNIQUE (org_id, name)
);

CREATE TABLE invitations (
  id         uuid PRIMARY KEY,
  org_id     uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
  hash       bytea NOT NULL UNIQUE,
  email      text NOT NULL,
  role       text NOT NULL CHECK (role IN ('admin', 'policy_manager', 'approver', 'member', 'viewer')),
  inviter_id uuid NOT NULL, -- a user or an API key
  invited_by text NOT NULL,
  expires_at timestamptz NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON invitations (org_id, id);

CREATE TABLE openings (
  org_id    uuid NOT NULL,
  server_id uuid PRIMARY KEY,
  policy_id uuid NOT NULL,
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE,
  FOREIGN KEY (server_id, policy_id) REFERENCES policies (server_id, id) DEFERRABLE INITIALLY DEFERRED
);

CALL isolate('api_keys');
CALL isolate('invitations');
CALL isolate('openings');

CREATE FUNCTION org_for_api_key(key_hash bytea) RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC SELECT org_id FROM api_keys WHERE hash = key_hash; END;

CREATE FUNCTION org_for_invitation(token_hash bytea) RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC SELECT org_id FROM invitations WHERE hash = token_hash; END;

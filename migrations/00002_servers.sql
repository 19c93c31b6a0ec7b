-- Servers and what hangs on them. Every reference includes org_id, because foreign keys are
-- checked without row security and could otherwise point into another tenant.
-- Documents are json, not jsonb, which would reorder keys and refuse \u0000.

-- +goose Up
CREATE TABLE servers (
  id                uuid PRIMARY KEY,
  org_id            uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
  slug              text NOT NULL,
  name              text NOT NULL,
  url               text NOT NULL,
  on_change         text NOT NULL CHECK (on_change IN ('keep', 'block', 'accept')),
  timeout_seconds   integer NOT NULL,
  pass_headers      text[] NOT NULL DEFAULT '{}',
  paused            boolean NOT NULL DEFAULT false,
  status            text NOT NULL DEFAULT 'pending',
  status_detail     text NOT NULL DEFAULT '',
  reported_name     text NOT NULL DEFAULT '',
  reported_version  text NOT NULL DEFAULT '',
  protocol_version  text NOT NULL DEFAULT '',
  catalogue_version bigint NOT NULL DEFAULT 0,
  synced_at         timestamptz,
  -- The next sync is due then, but no request for one brings it before sync_earliest_at.
  sync_due_at       timestamptz NOT NULL DEFAULT now() + interval '1 minute',
  sync_earliest_at  timestamptz NOT NULL DEFAULT now(),
  quiet_syncs       integer NOT NULL DEFAULT 0,
  created_at        timestamptz NOT NULL DEFAULT now(),
  UNIQUE (org_id, id),
  UNIQUE (org_id, slug)
);

CREATE INDEX ON servers (sync_due_at);

CREATE TABLE offers (
  org_id    uuid NOT NULL,
  server_id uuid PRIMARY KEY,
  prompts   text[] NOT NULL,
  resources text[] NOT NULL,
  templates text[] NOT NULL,
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE
);

CREATE TABLE tools (
  org_id                uuid NOT NULL,
  server_id             uuid NOT NULL,
  name                  text COLLATE "C" NOT NULL,
  definition            json NOT NULL,
  fingerprint           text NOT NULL,
  assessment            json NOT NULL,
  status                text NOT NULL CHECK (status IN ('accepted', 'new', 'changed', 'removed')),
  accepted_definition   json,
  accepted_fingerprints text[] NOT NULL,
  waiting_fingerprints  text[] NOT NULL,
  category              text NOT NULL,
  override              text NOT NULL,
  override_note         text NOT NULL,
  name_synced           boolean NOT NULL,
  definition_synced     boolean NOT NULL,
  paused                boolean NOT NULL,
  first_seen_at         timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (server_id, name),
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE
);

CREATE TABLE policies (
  id         uuid PRIMARY KEY,
  org_id     uuid NOT NULL,
  server_id  uuid NOT NULL,
  name       text NOT NULL,
  version    integer NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (org_id, id),
  UNIQUE (server_id, id),
  UNIQUE (server_id, name),
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE
);

CREATE TABLE policy_versions (
  org_id     uuid NOT NULL,
  policy_id  uuid NOT NULL,
  version    integer NOT NULL,
  document   json NOT NULL,
  source     text NOT NULL,
  author     text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (policy_id, version),
  FOREIGN KEY (org_id, policy_id) REFERENCES policies (org_id, id) ON DELETE CASCADE
);

CREATE TABLE agents (
  id         uuid PRIMARY KEY,
  org_id     uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
  name       text NOT NULL,
  owner_id   uuid REFERENCES users,
  paused     boolean NOT NULL DEFAULT false,
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (org_id, id)
);
CREATE UNIQUE INDEX ON agents (org_id, coalesce(owner_id, org_id), name);

CREATE TABLE grants (
  id         uuid PRIMARY KEY,
  org_id     uuid NOT NULL,
  server_id  uuid NOT NULL,
  agent_id   uuid NOT NULL,
  policy_id  uuid,
  name       text NOT NULL,
  labels     jsonb NOT NULL DEFAULT '{}',
  paused     boolean NOT NULL DEFAULT false,
  expires_at timestamptz,
  revoked_at timestamptz,
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (org_id, id),
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE,
  FOREIGN KEY (org_id, agent_id) REFERENCES agents (org_id, id) ON DELETE CASCADE,
  FOREIGN KEY (server_id, policy_id) REFERENCES policies (server_id, id) DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX ON grants (server_id, policy_id);
CREATE INDEX ON grants (agent_id);

CREATE TABLE tokens (
  hash       bytea PRIMARY KEY,
  org_id     uuid NOT NULL,
  grant_id   uuid NOT NULL,
  expires_at timestamptz,
  created_at timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (org_id, grant_id) REFERENCES grants (org_id, id) ON DELETE CASCADE
);
CREATE INDEX ON tokens (grant_id);

-- A credential is the server's own where grant_id is null.
CREATE TABLE credentials (
  id           uuid PRIMARY KEY,
  org_id       uuid NOT NULL,
  server_id    uuid NOT NULL,
  grant_id     uuid UNIQUE,
  header_names text[] NOT NULL,
  sealed       bytea NOT NULL,
  created_at   timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE,
  FOREIGN KEY (org_id, grant_id) REFERENCES grants (org_id, id) ON DELETE CASCADE
);
CREATE UNIQUE INDEX ON credentials (server_id) WHERE grant_id IS NULL;

CALL isolate('servers');
CALL isolate('offers');
CALL isolate('tools');
CALL isolate('policies');
CALL isolate('policy_versions', privileges => 'SELECT, INSERT');
CALL isolate('agents');
CALL isolate('grants');
CALL isolate('tokens');
CALL isolate('credentials');

-- A claim puts the sync off, so another node takes it up only if this one dies.
-- +goose StatementBegin
CREATE FUNCTION claim_due_sync() RETURNS TABLE (org_id uuid, server_id uuid) LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
  UPDATE servers SET sync_due_at = now() + interval '15 minutes', sync_earliest_at = now() + interval '2 seconds'
  WHERE id = (SELECT id FROM servers WHERE sync_due_at <= now() ORDER BY sync_due_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
  RETURNING org_id, id;
END;
-- +goose StatementEnd

CREATE FUNCTION grant_for_token(token_hash bytea) RETURNS TABLE (org_id uuid, grant_id uuid, expires_at timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC SELECT org_id, grant_id, expires_at FROM tokens WHERE hash = token_hash; END;

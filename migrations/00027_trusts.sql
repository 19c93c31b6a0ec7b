-- Workloads that trade their own tokens, spent ID-JAGs, and a bound on the age of tokens.

-- +goose Up
CREATE TABLE trusts (
  id           uuid PRIMARY KEY,
  org_id       uuid NOT NULL,
  agent_id     uuid NOT NULL,
  name         text NOT NULL,
  issuer       text NOT NULL,
  audience     text NOT NULL,
  claims       jsonb NOT NULL,
  expires_at   timestamptz,
  -- Raised with each change of terms, so that no token is issued under the old ones.
  revision     bigint NOT NULL DEFAULT 0,
  last_used_at timestamptz,
  failed_at    timestamptz,
  failure      text NOT NULL DEFAULT '',
  created_at   timestamptz NOT NULL DEFAULT now(),
  UNIQUE (org_id, id),
  UNIQUE (org_id, name),
  FOREIGN KEY (org_id, agent_id) REFERENCES agents (org_id, id) ON DELETE CASCADE
);
CREATE INDEX ON trusts (agent_id);

-- Each workload's access token has a row, which ends with its trust. A bounded token is a grant's
-- present one, whose expiry comes from max_token_days and not from a rotation.
ALTER TABLE tokens ADD trust_id uuid, ADD bounded boolean NOT NULL DEFAULT false,
  ADD FOREIGN KEY (org_id, trust_id) REFERENCES trusts (org_id, id) ON DELETE CASCADE;
CREATE INDEX ON tokens (trust_id, expires_at) WHERE trust_id IS NOT NULL;

CREATE TABLE spent_assertions (
  org_id     uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
  hash       bytea NOT NULL,
  expires_at timestamptz NOT NULL,
  PRIMARY KEY (org_id, hash)
);
CREATE INDEX ON spent_assertions (org_id, expires_at);

CALL isolate('trusts');
CALL isolate('spent_assertions');

ALTER TABLE organisations ADD max_token_days integer;
ALTER TABLE api_keys ADD last_used_at timestamptz;

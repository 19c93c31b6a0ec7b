-- An organisation's SCIM token, and what its directory says of each person.

-- +goose Up
CREATE TABLE scim_tokens (
  org_id      uuid PRIMARY KEY REFERENCES organisations ON DELETE CASCADE,
  id          uuid NOT NULL,
  hash        bytea NOT NULL UNIQUE,
  can_approve boolean NOT NULL,
  expires_at  timestamptz,
  created_by  text NOT NULL,
  created_at  timestamptz NOT NULL DEFAULT now(),
  used_at     timestamptz,
  -- The last change that was refused.
  failed_at   timestamptz,
  failure     text NOT NULL DEFAULT ''
);

CREATE FUNCTION org_for_scim_token(token_hash bytea) RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC SELECT org_id FROM scim_tokens WHERE hash = token_hash; END;

CREATE TABLE directory_profiles (
  org_id      uuid NOT NULL,
  user_id     uuid NOT NULL,
  user_name   text NOT NULL,
  -- The same in lower case. Under row security an index on lower() would not be used.
  folded_name text NOT NULL,
  external_id text NOT NULL,
  attributes  jsonb NOT NULL,
  updated_at  timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (org_id, user_id),
  UNIQUE (org_id, folded_name),
  FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX ON directory_profiles (org_id, external_id);

CALL isolate('scim_tokens');
CALL isolate('directory_profiles');

-- How Toolgate trusts a server, and signs in to it with OAuth.

-- +goose Up
ALTER TABLE servers
  ADD ca_certificate text NOT NULL DEFAULT '',
  ADD oauth_issuer   text NOT NULL DEFAULT '';

CREATE TABLE server_connections (
  id            uuid PRIMARY KEY,
  org_id        uuid NOT NULL,
  server_id     uuid NOT NULL UNIQUE,
  status        text NOT NULL DEFAULT 'connected' CHECK (status IN ('connected', 'lost')),
  status_detail text NOT NULL DEFAULT '',
  grant_type    text NOT NULL,
  issuer        text NOT NULL,
  resource      text NOT NULL,
  client_id     text NOT NULL,
  scopes        text[] NOT NULL,
  wanted_scopes text[] NOT NULL DEFAULT '{}',
  sealed        bytea NOT NULL,
  -- Until then, one node alone may renew the tokens.
  locked_until  timestamptz,
  connected_by  text NOT NULL,
  created_at    timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE
);

-- A sign-in that has begun. A person has at most one for each server.
CREATE TABLE server_sign_ins (
  org_id       uuid NOT NULL,
  server_id    uuid NOT NULL,
  user_id      uuid NOT NULL REFERENCES users ON DELETE CASCADE,
  state_hash   bytea NOT NULL UNIQUE,
  browser_hash bytea,
  sealed       bytea NOT NULL,
  expires_at   timestamptz NOT NULL,
  PRIMARY KEY (server_id, user_id),
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE
);

CALL isolate('server_connections');
CALL isolate('server_sign_ins');

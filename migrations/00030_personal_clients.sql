-- The OAuth client with which people connect their accounts, and whose account reads a catalogue.

-- +goose Up
ALTER TABLE personal_credentials ADD reads_catalogue boolean NOT NULL DEFAULT false;
CREATE UNIQUE INDEX ON personal_credentials (server_id) WHERE reads_catalogue;

CREATE TABLE personal_clients (
  id        uuid PRIMARY KEY,
  org_id    uuid NOT NULL,
  server_id uuid NOT NULL UNIQUE,
  issuer    text NOT NULL,
  client_id text NOT NULL,
  scopes    text[] NOT NULL,
  -- Empty if Toolgate registered it at someone's first sign-in.
  set_by    text NOT NULL,
  sealed    bytea NOT NULL,
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE
);
CALL isolate('personal_clients');

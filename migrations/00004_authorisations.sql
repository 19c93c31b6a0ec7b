-- OAuth clients that a member has let use a grant.

-- +goose Up
CREATE TABLE authorisations (
  id             uuid PRIMARY KEY,
  org_id         uuid NOT NULL,
  grant_id       uuid NOT NULL,
  user_id        uuid NOT NULL,
  client_id      text NOT NULL,
  client_name    text NOT NULL,
  redirect_uri   text NOT NULL,
  resource       text NOT NULL,
  code_challenge text NOT NULL,
  -- The code is turn 0, and each refresh token the next. Only the present turn can be spent.
  turn           bigint NOT NULL DEFAULT 0,
  expires_at     timestamptz NOT NULL,
  refreshed_at   timestamptz,
  created_at     timestamptz NOT NULL DEFAULT now(),
  UNIQUE (org_id, id),
  FOREIGN KEY (org_id, grant_id) REFERENCES grants (org_id, id) ON DELETE CASCADE,
  FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX ON authorisations (grant_id, id);
CREATE INDEX ON authorisations (org_id, user_id);
CALL isolate('authorisations');

-- All of an authorisation's access tokens lead to one row here, and end with it.
ALTER TABLE tokens ADD authorisation_id uuid UNIQUE,
  ADD FOREIGN KEY (org_id, authorisation_id) REFERENCES authorisations (org_id, id) ON DELETE CASCADE;

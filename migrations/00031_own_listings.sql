-- The definitions that a server last listed to a caller who may have been given data of their own.

-- +goose Up
-- Most callers are listed the same, which is kept once.
CREATE TABLE listing_contents (
  org_id      uuid NOT NULL,
  server_id   uuid NOT NULL,
  digest      uuid NOT NULL,
  definitions bytea NOT NULL,
  PRIMARY KEY (org_id, server_id, digest),
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE
);
CALL isolate('listing_contents');

CREATE TABLE own_listings (
  id                     uuid PRIMARY KEY,
  org_id                 uuid NOT NULL,
  server_id              uuid NOT NULL,
  grant_id               uuid,
  personal_credential_id uuid REFERENCES personal_credentials ON DELETE CASCADE,
  digest                 uuid NOT NULL,
  -- These are of the last time that all tools were listed, and null if only passing lists were seen.
  catalogue_version      bigint,
  listed_at              timestamptz,
  created_at             timestamptz NOT NULL DEFAULT now(),
  CHECK (num_nonnulls(grant_id, personal_credential_id) = 1),
  FOREIGN KEY (org_id, grant_id) REFERENCES grants (org_id, id) ON DELETE CASCADE,
  FOREIGN KEY (org_id, server_id, digest) REFERENCES listing_contents ON DELETE CASCADE
);
CREATE INDEX ON own_listings (digest);
CREATE INDEX ON own_listings (grant_id);
CREATE INDEX ON own_listings (personal_credential_id);
CALL isolate('own_listings');

-- So a person's data goes with their credential, however that is deleted.
-- +goose StatementBegin
CREATE FUNCTION drop_unused_listing() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM listing_contents c WHERE (c.org_id, c.server_id, c.digest) = (OLD.org_id, OLD.server_id, OLD.digest)
    AND NOT EXISTS (SELECT FROM own_listings l WHERE l.digest = c.digest AND l.server_id = c.server_id);
  RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER drop_unused AFTER DELETE OR UPDATE OF digest ON own_listings FOR EACH ROW EXECUTE FUNCTION drop_unused_listing();

-- An organisation's own identity provider, and the accounts that it or its directory makes.

-- +goose Up
-- Such a provider can claim any address. So an account that it makes belongs to the organisation, and
-- neither takes nor blocks the address elsewhere. Signing in with a password never finds one.
ALTER TABLE users ADD owner_org_id uuid REFERENCES organisations ON DELETE CASCADE, DROP CONSTRAINT users_email_key;
CREATE UNIQUE INDEX users_email_key ON users (email) WHERE owner_org_id IS NULL;
CREATE UNIQUE INDEX ON users (owner_org_id, email) WHERE owner_org_id IS NOT NULL;
CREATE POLICY owned ON users USING (owner_org_id = (SELECT current_org()));

CREATE OR REPLACE FUNCTION account_for_email(address text) RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC SELECT id FROM users WHERE email = address AND owner_org_id IS NULL; END;

CREATE TABLE identity_providers (
  org_id          uuid PRIMARY KEY REFERENCES organisations ON DELETE CASCADE,
  issuer          text NOT NULL,
  client_id       text NOT NULL,
  sealed          bytea NOT NULL,
  scopes          text[] NOT NULL,
  groups_claim    text NOT NULL,
  required        boolean NOT NULL,
  joining         text NOT NULL CHECK (joining IN ('provisioned', 'anyone')),
  allowed_domains text[] NOT NULL,
  -- The last sign-on that worked with this issuer and client, and the last that did not.
  worked_at       timestamptz,
  failed_at       timestamptz,
  failure         text NOT NULL DEFAULT ''
);

CREATE TABLE identities (
  org_id  uuid NOT NULL,
  issuer  text NOT NULL,
  subject text NOT NULL,
  user_id uuid NOT NULL,
  PRIMARY KEY (org_id, issuer, subject),
  UNIQUE (org_id, user_id, issuer),
  FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE
);

CALL isolate('identity_providers');
CALL isolate('identities');
CREATE POLICY joined ON identity_providers FOR SELECT
USING (EXISTS (SELECT FROM members WHERE org_id = identity_providers.org_id AND user_id = (SELECT current_account())));

-- Whether the installation's provider gave the role, and so may take it away. An invitation's stays.
ALTER TABLE members ADD role_mapped boolean NOT NULL DEFAULT false;
UPDATE members SET role_mapped = true WHERE EXISTS (SELECT FROM users WHERE id = user_id AND sign_on IS NOT NULL);

CREATE INDEX ON invitations (email);
CREATE FUNCTION orgs_inviting(address text) RETURNS uuid[] LANGUAGE sql STABLE SECURITY DEFINER
RETURN ARRAY(SELECT DISTINCT org_id FROM invitations WHERE email = address AND expires_at > now() LIMIT 20);

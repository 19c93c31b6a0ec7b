-- Organisations, people, and the row security that keeps tenants apart.
--
-- The application works as pg_database_owner. Whoever owns a database may switch to that built-in
-- role, so set-up needs no CREATEROLE; yet it owns no table and cannot bypass row security.

-- +goose Up
CREATE FUNCTION current_org() RETURNS uuid LANGUAGE sql STABLE
RETURN nullif(current_setting('toolgate.org', true), '')::uuid;

CREATE FUNCTION current_account() RETURNS uuid LANGUAGE sql STABLE
RETURN nullif(current_setting('toolgate.account', true), '')::uuid;

-- Forces row security on a table. The owner keeps a way through, for migrations, backups and the
-- SECURITY DEFINER functions that cross tenants.
-- +goose StatementBegin
CREATE PROCEDURE isolate(tbl regclass, visible text DEFAULT 'org_id = (SELECT current_org())',
                         privileges text DEFAULT 'SELECT, INSERT, UPDATE, DELETE')
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', tbl);
  EXECUTE format('CREATE POLICY tenant ON %s USING (%s)', tbl, visible);
  EXECUTE format($p$CREATE POLICY maintenance ON %s USING
    ((SELECT current_user <> 'pg_database_owner' AND pg_has_role('pg_database_owner', 'MEMBER')))$p$, tbl);
  EXECUTE format('GRANT %s ON %s TO pg_database_owner', privileges, tbl);
END $$;
-- +goose StatementEnd

CREATE TABLE organisations (
  id         uuid PRIMARY KEY,
  name       text NOT NULL,
  slug       text NOT NULL UNIQUE,
  -- Rises with every change, under the row's lock, so unlike a sequence it commits in order.
  version    bigint NOT NULL DEFAULT 1,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE users (
  id            uuid PRIMARY KEY,
  email         text NOT NULL UNIQUE,
  password_hash text NOT NULL,
  created_at    timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE members (
  org_id     uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
  user_id    uuid NOT NULL REFERENCES users ON DELETE CASCADE,
  role       text NOT NULL CHECK (role IN ('admin', 'policy_manager', 'approver', 'member', 'viewer')),
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (org_id, user_id)
);
CREATE INDEX ON members (user_id);

CALL isolate('organisations', 'id = (SELECT current_org())');
CALL isolate('users', 'id = (SELECT current_account())');
CALL isolate('members');
CREATE POLICY own ON members FOR SELECT USING (user_id = (SELECT current_account()));
CREATE POLICY joined ON organisations FOR SELECT USING (EXISTS (SELECT FROM members WHERE org_id = organisations.id));
CREATE POLICY colleague ON users FOR SELECT USING (EXISTS (SELECT FROM members WHERE user_id = users.id));

CREATE FUNCTION account_for_email(address text) RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC SELECT id FROM users WHERE email = address; END;

CREATE FUNCTION any_account() RETURNS boolean LANGUAGE sql STABLE SECURITY DEFINER
RETURN EXISTS (SELECT FROM users);

CREATE FUNCTION org_versions(ids uuid[]) RETURNS TABLE (id uuid, version bigint) LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC SELECT id, version FROM organisations WHERE id = ANY (ids); END;

-- Functions that cross tenants, here and in later migrations, are for the application alone.
REVOKE ALL ON FUNCTION account_for_email, any_account, org_versions FROM PUBLIC;
GRANT EXECUTE ON FUNCTION account_for_email, any_account, org_versions TO pg_database_owner;
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO pg_database_owner;

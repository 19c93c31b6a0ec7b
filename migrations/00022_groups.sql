-- Groups, roles that add up, openings by group or person, and noticing nodes of schema 17.

-- +goose Up
-- Gateways of schema 17 call check_in, and its API nodes claim_due_sync, at least every few seconds.
-- Later nodes call neither, so this row says whether an upgrade is still under way.
CREATE TABLE outdated_nodes (seen_at timestamptz NOT NULL);
-- Until they have had time to call, the nodes that were registered before this migration stand for them.
INSERT INTO outdated_nodes SELECT coalesce(max(seen_at), '-infinity') FROM recorders;

-- +goose StatementBegin
CREATE FUNCTION note_outdated_node() RETURNS void LANGUAGE sql
BEGIN ATOMIC UPDATE outdated_nodes SET seen_at = now() WHERE seen_at < now() - interval '1 s'; END;
-- +goose StatementEnd
REVOKE ALL ON FUNCTION note_outdated_node FROM pg_database_owner;

CREATE FUNCTION outdated_node_is_live() RETURNS boolean LANGUAGE sql STABLE SECURITY DEFINER
RETURN (SELECT seen_at > now() - interval '10 s' FROM outdated_nodes);

ALTER FUNCTION check_in RENAME TO register_node;
-- +goose StatementBegin
CREATE FUNCTION check_in(who uuid, done bigint) RETURNS bigint LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC SELECT note_outdated_node(); SELECT register_node(who, done); END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION claim_due_sync() RETURNS TABLE (org_id uuid, server_id uuid) LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC SELECT note_outdated_node(); SELECT * FROM claim_due_sync_except('{}'); END;
-- +goose StatementEnd

-- A deleted group keeps its row, so that its slug, which rules name, is never given to another.
CREATE TABLE groups (
  id          uuid PRIMARY KEY,
  org_id      uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
  name        text NOT NULL,
  slug        text NOT NULL,
  roles       text[] NOT NULL,
  source      text NOT NULL CHECK (source IN ('manual', 'sso', 'scim')),
  -- What the directory or the sign-on provider calls it.
  external_id text,
  created_at  timestamptz NOT NULL DEFAULT now(),
  deleted_at  timestamptz,
  UNIQUE (org_id, id),
  UNIQUE (org_id, slug)
);
CREATE UNIQUE INDEX ON groups (org_id, name) WHERE source = 'manual' AND deleted_at IS NULL;
CREATE UNIQUE INDEX ON groups (org_id, external_id) WHERE deleted_at IS NULL;

CREATE TABLE group_members (
  org_id   uuid NOT NULL,
  group_id uuid NOT NULL,
  user_id  uuid NOT NULL,
  PRIMARY KEY (group_id, user_id),
  FOREIGN KEY (org_id, group_id) REFERENCES groups (org_id, id) ON DELETE CASCADE,
  FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX ON group_members (org_id, user_id);

-- Roles and groups are what counts now: their own roles with their groups', and those groups' slugs.
-- Role is the strongest of them, or empty, which is all that schema 17 reads.
ALTER TABLE members
  ADD own_roles      text[] NOT NULL DEFAULT '{}',
  ADD roles          text[] NOT NULL DEFAULT '{}',
  ADD groups         text[] NOT NULL DEFAULT '{}',
  ADD active         boolean NOT NULL DEFAULT true,
  ADD email_verified boolean NOT NULL DEFAULT false,
  DROP CONSTRAINT members_role_check,
  ADD CHECK (role IN ('admin', 'policy_manager', 'approver', 'member', 'viewer', ''));
UPDATE members SET own_roles = ARRAY[role], roles = ARRAY[role],
  email_verified = EXISTS (SELECT FROM users WHERE id = user_id AND sign_on IS NOT NULL);

-- Whoever writes the role alone, as schema 17 does, sets that one role.
-- +goose StatementBegin
CREATE FUNCTION set_single_role() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.own_roles := ARRAY[NEW.role];
  NEW.roles := NEW.own_roles;
  NEW.active := true;
  RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER set_first_role BEFORE INSERT ON members
FOR EACH ROW WHEN (NEW.role <> '' AND NEW.roles = '{}') EXECUTE FUNCTION set_single_role();
CREATE TRIGGER set_single_role BEFORE UPDATE ON members
FOR EACH ROW WHEN (NEW.role <> OLD.role AND NEW.roles = OLD.roles) EXECUTE FUNCTION set_single_role();

-- The opening to every member stays in openings, where schema 17 reads it. With no position it is the last.
ALTER TABLE openings ADD position integer;
CREATE TABLE targeted_openings (
  org_id     uuid NOT NULL,
  server_id  uuid NOT NULL,
  position   integer NOT NULL,
  group_slug text,
  user_id    uuid,
  policy_id  uuid NOT NULL,
  PRIMARY KEY (server_id, position),
  CHECK ((group_slug IS NULL) <> (user_id IS NULL)),
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE,
  FOREIGN KEY (org_id, group_slug) REFERENCES groups (org_id, slug) ON DELETE CASCADE,
  FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE,
  FOREIGN KEY (server_id, policy_id) REFERENCES policies (server_id, id) DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX ON targeted_openings (org_id, group_slug);
CREATE INDEX ON targeted_openings (org_id, user_id);

-- The policy that an admin last chose for one of a person's grants on a server. Their new grants there
-- get it in place of the opening's. With no policy, those deny every call.
CREATE TABLE policy_choices (
  org_id    uuid NOT NULL,
  server_id uuid NOT NULL,
  user_id   uuid NOT NULL,
  policy_id uuid,
  PRIMARY KEY (server_id, user_id),
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE,
  FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE,
  FOREIGN KEY (server_id, policy_id) REFERENCES policies (server_id, id) DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX ON policy_choices (org_id, user_id);

-- Whether an admin chose the policy, so that openings do not move it. It is null where schema 17 made
-- the grant, for which an admin's own are chosen and a member's are not.
ALTER TABLE grants ADD policy_chosen boolean;
WITH chosen AS (
  UPDATE grants g SET policy_chosen = true FROM agents a, members m, openings o
  WHERE a.id = g.agent_id AND (m.org_id, m.user_id) = (a.org_id, a.owner_id) AND m.role <> 'admin'
    AND o.server_id = g.server_id AND g.revoked_at IS NULL AND g.policy_id IS DISTINCT FROM o.policy_id
  RETURNING g.org_id, g.server_id, a.owner_id, g.policy_id, g.id
)
INSERT INTO policy_choices SELECT DISTINCT ON (server_id, owner_id) org_id, server_id, owner_id, policy_id
FROM chosen ORDER BY server_id, owner_id, id DESC;

-- An agent still names its owner after they have left.
CREATE INDEX ON agents (owner_id, org_id);
CREATE POLICY agent_owner ON users FOR SELECT USING (EXISTS (SELECT FROM agents WHERE owner_id = users.id));

CALL isolate('groups');
CALL isolate('group_members');
CALL isolate('targeted_openings');
CALL isolate('policy_choices');

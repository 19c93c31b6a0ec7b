-- A request for approval keeps who asked, outlives its grant, and can name the groups that decide it.

-- +goose Up
ALTER TABLE approvals
  ADD user_id         uuid,
  ADD user_email      text NOT NULL DEFAULT '',
  ADD agent_id        uuid,
  ADD agent_name      text,
  ADD grant_name      text,
  ADD server_id       uuid,
  ADD server_slug     text,
  ADD server_name     text,
  -- The server's setting at the time, which governs the arguments once the server is gone.
  ADD log_arguments   text,
  -- Lists of slugs. The approver must be in a group of every list.
  ADD approver_groups jsonb NOT NULL DEFAULT '[]',
  DROP CONSTRAINT approvals_org_id_grant_id_fkey,
  ADD FOREIGN KEY (org_id) REFERENCES organisations ON DELETE CASCADE;

UPDATE approvals r SET user_id = a.owner_id, user_email = coalesce(u.email, ''), agent_id = a.id, agent_name = a.name,
  grant_name = g.name, server_id = s.id, server_slug = s.slug, server_name = s.name, log_arguments = s.log_arguments
FROM grants g JOIN agents a ON a.id = g.agent_id JOIN servers s ON s.id = g.server_id LEFT JOIN users u ON u.id = a.owner_id
WHERE g.id = r.grant_id;

ALTER TABLE approvals
  ALTER agent_id SET NOT NULL, ALTER agent_name SET NOT NULL, ALTER grant_name SET NOT NULL, ALTER server_id SET NOT NULL,
  ALTER server_slug SET NOT NULL, ALTER server_name SET NOT NULL, ALTER log_arguments SET NOT NULL;
CREATE INDEX ON approvals (org_id, user_id, id);

-- A trigger, so that the requests which nodes of schema 17 open say who asked too. With no such grant
-- in the organisation it leaves nulls, and the row is refused.
-- +goose StatementBegin
CREATE FUNCTION name_approval() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  SELECT a.owner_id, coalesce(u.email, ''), a.id, a.name, g.name, s.id, s.slug, s.name, s.log_arguments
  INTO NEW.user_id, NEW.user_email, NEW.agent_id, NEW.agent_name, NEW.grant_name, NEW.server_id, NEW.server_slug, NEW.server_name, NEW.log_arguments
  FROM grants g JOIN agents a ON a.id = g.agent_id JOIN servers s ON s.id = g.server_id LEFT JOIN users u ON u.id = a.owner_id
  WHERE g.org_id = NEW.org_id AND g.id = NEW.grant_id;
  RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER name_approval BEFORE INSERT ON approvals FOR EACH ROW EXECUTE FUNCTION name_approval();

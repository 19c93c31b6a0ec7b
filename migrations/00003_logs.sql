-- The decision log and the change log. The application may add to them and read them, no more.
-- They have no foreign keys: a record outlives what it describes.

-- +goose Up
CREATE TABLE decisions (
  org_id         uuid NOT NULL,
  at             timestamptz NOT NULL,
  id             uuid NOT NULL,
  server_id      uuid NOT NULL,
  agent_id       uuid NOT NULL,
  grant_id       uuid NOT NULL,
  policy_id      uuid,
  policy_version integer,
  method         text NOT NULL,
  tool           text NOT NULL,
  arguments      json,
  decision       text NOT NULL,
  code           text NOT NULL,
  rule           text NOT NULL,
  message        text NOT NULL,
  approval_id    uuid,
  session        text NOT NULL,
  client_ip      text NOT NULL,
  trace_id       text NOT NULL,
  outcome        text NOT NULL,
  duration_ms    integer NOT NULL,
  count          integer NOT NULL,
  charges        json,
  -- The transaction that last wrote the row. The feed goes by it, because rows arrive out of order.
  written        xid8 NOT NULL DEFAULT pg_current_xact_id(),
  PRIMARY KEY (org_id, at, id)
) PARTITION BY RANGE (at);
CREATE TABLE decisions_default PARTITION OF decisions DEFAULT;
CREATE INDEX ON decisions (org_id, written, id);
-- A trailing column lets a second filter be tested without a visit to the row.
CREATE INDEX ON decisions (org_id, server_id, at);
CREATE INDEX ON decisions (org_id, agent_id, at, server_id);
CREATE INDEX ON decisions (org_id, grant_id, at, server_id);
CREATE INDEX ON decisions (org_id, tool, at, server_id, agent_id);
-- A call that went well, as most do, is in none of these.
CREATE INDEX ON decisions (org_id, outcome, at) WHERE outcome <> 'ok';
CREATE INDEX ON decisions (org_id, code, at) WHERE code <> 'allowed';
CREATE INDEX ON decisions (org_id, decision, at, outcome) WHERE decision <> 'allow';

-- Calls by hour, at three levels of detail, so that a long period adds up few rows.
CREATE TABLE decision_hours (
  org_id    uuid NOT NULL,
  detail    text NOT NULL CHECK (detail IN ('grant', 'tool', 'both')),
  hour      timestamptz NOT NULL,
  server_id uuid NOT NULL,
  agent_id  uuid,
  grant_id  uuid,
  tool      text,
  allowed   integer NOT NULL,
  denied    integer NOT NULL,
  held      integer NOT NULL,
  CONSTRAINT decision_hours_key UNIQUE NULLS NOT DISTINCT (org_id, detail, hour, server_id, agent_id, grant_id, tool)
) WITH (fillfactor = 80);

CREATE TABLE changes (
  org_id      uuid NOT NULL,
  id          uuid NOT NULL,
  at          timestamptz NOT NULL DEFAULT now(),
  actor_id    uuid,
  actor       text NOT NULL,
  action      text NOT NULL,
  target_id   uuid NOT NULL,
  target_name text NOT NULL,
  before      json,
  after       json,
  PRIMARY KEY (org_id, id)
);

CALL isolate('decisions', privileges => 'SELECT, INSERT');
CALL isolate('decision_hours', privileges => 'SELECT');
CALL isolate('changes', privileges => 'SELECT, INSERT');

-- The one way to touch a written row: a call that had no outcome yet gets one, once.
-- +goose StatementBegin
CREATE FUNCTION finish_decision(call_at timestamptz, call_id uuid, ended text, took integer, charged json) RETURNS void
LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
  UPDATE decisions SET outcome = ended, duration_ms = took, charges = charged, written = pg_current_xact_id()
  WHERE org_id = current_org() AND at = call_at AND id = call_id
    AND outcome IN ('running', 'unknown') AND ended <> 'running';
END;
-- +goose StatementEnd

-- The order keeps two nodes from deadlocking.
-- +goose StatementBegin
CREATE FUNCTION count_decisions() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
  INSERT INTO decision_hours AS h
  SELECT org_id, CASE WHEN tool IS NULL THEN 'grant' WHEN grant_id IS NULL THEN 'tool' ELSE 'both' END,
    hour, server_id, agent_id, grant_id, tool, sum(count * (decision = 'allow')::int),
    sum(count * (decision = 'deny')::int), sum(count * (decision = 'approval')::int)
  FROM added, date_bin('1 hour', at, 'epoch') AS hour
  GROUP BY org_id, hour, server_id, GROUPING SETS ((agent_id, grant_id), (tool), (agent_id, grant_id, tool))
  ORDER BY 1, 2, 3, 4, 5, 6, 7
  ON CONFLICT ON CONSTRAINT decision_hours_key DO UPDATE
  SET allowed = h.allowed + excluded.allowed, denied = h.denied + excluded.denied, held = h.held + excluded.held;
  RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER count_decisions AFTER INSERT ON decisions REFERENCING NEW TABLE AS added
FOR EACH STATEMENT EXECUTE FUNCTION count_decisions();

-- Gives a moment's week its partition, and moves there what the default partition took meanwhile.
-- +goose StatementBegin
CREATE FUNCTION open_decision_week(moment timestamptz) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = public, pg_temp SET timezone = 'UTC' SET lock_timeout = '500ms' AS $$
DECLARE
  opens timestamptz := date_trunc('week', moment);
  closes timestamptz := opens + interval '7 days';
  part text := 'decisions_' || to_char(opens, 'YYYYMMDD');
BEGIN
  IF NOT pg_try_advisory_xact_lock(hashtext('decision weeks')) OR to_regclass(part) IS NOT NULL THEN
    RETURN;
  END IF;
  -- The whole table, so that no writer has already chosen the default partition for a row of this week.
  LOCK TABLE decisions;
  EXECUTE format('CREATE TABLE %I (LIKE decisions)', part);
  EXECUTE format('WITH moved AS (DELETE FROM decisions_default WHERE at >= $1 AND at < $2 RETURNING *)
    INSERT INTO %I SELECT * FROM moved', part) USING opens, closes;
  EXECUTE format('ALTER TABLE decisions ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)', part, opens, closes);
END $$;
-- +goose StatementEnd

-- Drops the weeks that ended more than so many days ago. It cannot be made to touch the last day.
-- +goose StatementBegin
CREATE FUNCTION expire_decisions(days integer) RETURNS void LANGUAGE plpgsql SECURITY DEFINER STRICT
SET search_path = public, pg_temp SET timezone = 'UTC' SET lock_timeout = '500ms' AS $$
DECLARE
  cutoff timestamptz := date_trunc('week', now() - make_interval(days => greatest(days, 1)));
  part text;
BEGIN
  IF NOT pg_try_advisory_xact_lock(hashtext('decision weeks')) THEN
    RETURN;
  END IF;
  DELETE FROM decision_hours WHERE hour < cutoff;
  DELETE FROM decisions_default WHERE at < cutoff;
  FOR part IN SELECT relname FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE inhparent = 'decisions'::regclass
    AND relname ~ '^decisions_\d{8}$' AND relname < 'decisions_' || to_char(cutoff, 'YYYYMMDD')
  LOOP
    EXECUTE format('DROP TABLE %I', part);
  END LOOP;
END $$;
-- +goose StatementEnd

-- Erases the current organisation's logs, but only once the organisation itself has gone.
-- +goose StatementBegin
CREATE FUNCTION purge_logs() RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
  IF EXISTS (SELECT FROM organisations WHERE id = current_org()) THEN
    RAISE insufficient_privilege USING MESSAGE = 'the logs of an organisation that exists cannot be purged';
  END IF;
  DELETE FROM decisions WHERE org_id = current_org();
  DELETE FROM decision_hours WHERE org_id = current_org();
  DELETE FROM changes WHERE org_id = current_org();
END $$;
-- +goose StatementEnd

-- Calls that were in flight when their organisation was deleted are written after its purge.
CREATE FUNCTION deleted_orgs_with_logs() RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC SELECT org_id FROM decision_hours WHERE detail = 'grant' EXCEPT SELECT id FROM organisations; END;

-- The decision log keeps who called and who approved, and may keep results. Webhooks filter by server.
-- No row of the log is read or rewritten here, and it gets no new index.

-- +goose Up
-- Whoever comes after a waiting lock waits too, so it is given up soon and asked for again.
-- +goose StatementBegin
DO $$
BEGIN
  SET LOCAL lock_timeout = '500ms';
  LOOP
    BEGIN
      LOCK TABLE organisations, agents, grants, approvals IN SHARE ROW EXCLUSIVE MODE;
      LOCK TABLE decisions, servers, webhooks;
      EXIT;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      PERFORM pg_sleep(0.5 + random());
    END;
  END LOOP;
  SET LOCAL lock_timeout TO DEFAULT;
END $$;
-- +goose StatementEnd

ALTER TABLE servers ADD log_results boolean NOT NULL DEFAULT false;
-- A deleted server stays in the list, which would otherwise come to mean all.
ALTER TABLE webhooks ADD server_ids uuid[] NOT NULL DEFAULT '{}';
ALTER TABLE decisions ADD user_id uuid, ADD user_email text, ADD agent_name text, ADD grant_name text, ADD guardrail_id uuid, ADD result json;

-- Every agent, and the grants from before this migration, as they first were here. A row outlives
-- its subject, and names the calls that have no names of their own. An agent's owner never changes,
-- so this also leads from a person to their calls, by the log's index of agents.
CREATE TABLE logged_names (
  org_id     uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
  id         uuid NOT NULL,
  name       text NOT NULL,
  user_id    uuid,
  user_email text,
  -- When upkeep found that the agent or grant had been deleted.
  gone_at    timestamptz,
  PRIMARY KEY (org_id, id)
);
INSERT INTO logged_names SELECT a.org_id, a.id, a.name, a.owner_id, u.email FROM agents a LEFT JOIN users u ON u.id = a.owner_id;
INSERT INTO logged_names SELECT org_id, id, name FROM grants ON CONFLICT DO NOTHING;
CREATE INDEX ON logged_names (org_id, user_id) WHERE user_id IS NOT NULL;

-- Who answered each request for approval. A held call may be logged before its answer, so its row cannot say.
CREATE TABLE logged_answers (
  org_id      uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
  approval_id uuid NOT NULL,
  approved    boolean NOT NULL,
  decided_by  text NOT NULL,
  expires_at  timestamptz NOT NULL,
  PRIMARY KEY (org_id, approval_id)
);
INSERT INTO logged_answers SELECT org_id, id, status <> 'rejected', decided_by, expires_at FROM approvals WHERE decided_by <> '';

CALL isolate('logged_names', privileges => 'SELECT');
CALL isolate('logged_answers', privileges => 'SELECT');

-- +goose StatementBegin
CREATE FUNCTION log_agent() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
  INSERT INTO logged_names VALUES (NEW.org_id, NEW.id, NEW.name, NEW.owner_id, (SELECT email FROM users WHERE id = NEW.owner_id))
  ON CONFLICT DO NOTHING;
  RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER log_agent AFTER INSERT ON agents FOR EACH ROW EXECUTE FUNCTION log_agent();

-- +goose StatementBegin
CREATE FUNCTION log_answer() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
  INSERT INTO logged_answers VALUES (NEW.org_id, NEW.id, NEW.status <> 'rejected', NEW.decided_by, NEW.expires_at) ON CONFLICT DO NOTHING;
  RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER log_answer AFTER UPDATE ON approvals
FOR EACH ROW WHEN (OLD.decided_by = '' AND NEW.decided_by <> '') EXECUTE FUNCTION log_answer();

-- Nodes of schema 17, and their journal entries, give no names. Those of the moment of writing stand in.
-- +goose StatementBegin
CREATE FUNCTION name_decision() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
  SELECT a.name, a.owner_id, u.email INTO NEW.agent_name, NEW.user_id, NEW.user_email
  FROM agents a LEFT JOIN users u ON u.id = a.owner_id WHERE a.org_id = NEW.org_id AND a.id = NEW.agent_id;
  NEW.grant_name := (SELECT name FROM grants WHERE org_id = NEW.org_id AND id = NEW.grant_id);
  RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER name_decision BEFORE INSERT ON decisions FOR EACH ROW WHEN (NEW.agent_name IS NULL) EXECUTE FUNCTION name_decision();

-- Forgets what no call in the log needs. The day's grace is for calls that have yet to be written.
-- +goose StatementBegin
CREATE FUNCTION expire_logged_people(days integer) RETURNS void LANGUAGE plpgsql STRICT
SET search_path = public, pg_temp SET timezone = 'UTC' AS $$
BEGIN
  IF NOT pg_try_advisory_xact_lock(hashtext('logged people')) THEN
    RETURN;
  END IF;
  UPDATE logged_names n SET gone_at = now()
  WHERE gone_at IS NULL AND NOT EXISTS (SELECT FROM agents WHERE id = n.id) AND NOT EXISTS (SELECT FROM grants WHERE id = n.id);
  DELETE FROM logged_names n WHERE gone_at < now() - interval '1 day'
    AND (SELECT true FROM decisions WHERE org_id = n.org_id AND agent_id = n.id LIMIT 1) IS NULL
    AND (SELECT true FROM decisions WHERE org_id = n.org_id AND grant_id = n.id LIMIT 1) IS NULL;
  DELETE FROM logged_answers WHERE days > 0 AND expires_at < date_trunc('week', now() - make_interval(days => days)) - interval '1 day';
END $$;
-- +goose StatementEnd
REVOKE ALL ON FUNCTION expire_logged_people FROM pg_database_owner;

-- These two are as they were, with further parameters that nodes of schema 17 leave out.
DROP FUNCTION record_decisions, amend_decision;

-- +goose StatementBegin
CREATE FUNCTION record_decisions(orgs uuid[], ats timestamptz[], ids uuid[], servers uuid[], agents uuid[], grants uuid[],
  policies uuid[], versions integer[], methods text[], tools text[], argument_sets json[], verdicts text[], codes text[],
  rules text[], messages text[], approvals uuid[], sessions text[], client_ips text[], traces text[], outcomes text[],
  durations integer[], counts integer[], charge_sets json[], charged_ats timestamptz[], mark_sets json[], masked_counts json[],
  people uuid[] DEFAULT NULL, emails text[] DEFAULT NULL, agent_names text[] DEFAULT NULL, grant_names text[] DEFAULT NULL,
  guardrail_ids uuid[] DEFAULT NULL, results json[] DEFAULT NULL)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER
SET search_path = public, pg_temp SET work_mem = '32MB' SET jit = off AS $$
DECLARE
  fresh record;
  known record;
BEGIN
  -- The triggers lock the organisations of new rows. If old rows are to be finished too, all are
  -- locked just before that: after the inserts, which nodes can so do side by side.
  WITH added AS (
    INSERT INTO decisions (org_id, at, id, server_id, agent_id, grant_id, policy_id, policy_version, method, tool, arguments,
      decision, code, rule, message, approval_id, session, client_ip, trace_id, outcome, duration_ms, count, charges, charged_at, marks, masked,
      user_id, user_email, agent_name, grant_name, guardrail_id, result)
    SELECT unnest(orgs), unnest(ats), unnest(ids), unnest(servers), unnest(agents), unnest(grants), unnest(policies), unnest(versions),
      unnest(methods), unnest(tools), unnest(argument_sets), unnest(verdicts), unnest(codes), unnest(rules), unnest(messages),
      unnest(approvals), unnest(sessions), unnest(client_ips), unnest(traces), unnest(outcomes), unnest(durations), unnest(counts),
      unnest(charge_sets), unnest(charged_ats), unnest(mark_sets), unnest(masked_counts),
      unnest(people), unnest(emails), unnest(agent_names), unnest(grant_names), unnest(guardrail_ids), unnest(results)
    ON CONFLICT DO NOTHING RETURNING id
  )
  SELECT array_agg(id) AS ids, lock_ledgers(CASE WHEN count(*) < cardinality(ids) THEN orgs END) INTO fresh FROM added;
  IF cardinality(fresh.ids) = cardinality(ids) THEN
    RETURN;
  END IF;
  FOR known IN
    SELECT * FROM unnest(orgs, ats, ids, outcomes, durations, charge_sets, masked_counts, results)
      AS b(org_id, at, id, outcome, took, charges, masked, result)
    WHERE outcome <> 'running' AND id NOT IN (SELECT unnest(fresh.ids))
  LOOP
    UPDATE decisions SET outcome = known.outcome, duration_ms = known.took, charges = known.charges, masked = known.masked,
      result = coalesce(result, known.result), written = pg_current_xact_id()
    WHERE org_id = known.org_id AND at = known.at AND id = known.id AND outcome IN ('running', 'unknown');
  END LOOP;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION amend_decision(call_at timestamptz, call_id uuid, ended text, secrets integer, pii integer, late_result json DEFAULT NULL)
RETURNS boolean LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
  SELECT lock_ledgers(ARRAY[current_org()]);
  UPDATE decisions SET written = pg_current_xact_id(), result = coalesce(result, late_result),
    outcome = CASE WHEN ended <> '' AND outcome IN ('unknown', 'cancelled') THEN ended ELSE outcome END,
    duration_ms = CASE WHEN marks IS NOT NULL OR ended <> '' AND outcome IN ('unknown', 'cancelled')
      THEN least(extract(epoch FROM now() - at) * 1000, 2147483647) ELSE duration_ms END,
    masked = CASE WHEN secrets + pii = 0 THEN masked ELSE json_strip_nulls(json_build_object(
      'arguments', masked -> 'arguments',
      'results', json_build_object(
        'secrets', nullif(coalesce((masked -> 'results' ->> 'secrets')::bigint, 0) + secrets, 0),
        'pii', nullif(coalesce((masked -> 'results' ->> 'pii')::bigint, 0) + pii, 0)))) END
  WHERE org_id = current_org() AND at = call_at AND id = call_id AND outcome <> 'running'
  RETURNING true;
END;
-- +goose StatementEnd

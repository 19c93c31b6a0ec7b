-- Webhooks, with a table that is both their queue and their history.

-- +goose Up
ALTER TABLE servers ADD log_arguments text NOT NULL DEFAULT 'masked' CHECK (log_arguments IN ('masked', 'hash'));

CREATE TABLE webhooks (
  id         uuid PRIMARY KEY,
  org_id     uuid NOT NULL REFERENCES organisations ON DELETE CASCADE,
  name       text NOT NULL,
  origin     text NOT NULL,
  -- The whole URL and the signing secret.
  sealed     bytea NOT NULL,
  format     text NOT NULL CHECK (format IN ('json', 'slack')),
  events     text[] NOT NULL,
  paused     boolean NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (org_id, id)
);

CREATE TABLE deliveries (
  id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  org_id          uuid NOT NULL,
  webhook_id      uuid NOT NULL,
  event           text NOT NULL,
  subject         text NOT NULL,
  payload         json NOT NULL,
  status          text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'delivered', 'failed')),
  attempts        integer NOT NULL DEFAULT 0,
  response_status integer NOT NULL DEFAULT 0,
  error           text NOT NULL DEFAULT '',
  next_attempt_at timestamptz DEFAULT now(),
  -- Set while a node is sending it.
  claimed_until   timestamptz,
  created_at      timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (org_id, webhook_id) REFERENCES webhooks (org_id, id) ON DELETE CASCADE
);
CREATE INDEX ON deliveries (webhook_id, created_at);
CREATE INDEX ON deliveries (next_attempt_at) WHERE next_attempt_at IS NOT NULL;
CREATE INDEX ON deliveries (org_id) WHERE claimed_until IS NOT NULL;

CALL isolate('webhooks');
CALL isolate('deliveries');

-- Takes the delivery that has waited longest; it is due again if its node dies. An organisation
-- with four under way waits, so that its slow receivers hold up no one else.
-- +goose StatementBegin
CREATE FUNCTION claim_delivery() RETURNS TABLE (org_id uuid, id uuid, org_slug text) LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
  UPDATE deliveries d SET attempts = attempts + 1, next_attempt_at = now() + interval '1 minute', claimed_until = now() + interval '1 minute'
  WHERE d.id = (
    SELECT due.id FROM deliveries due
    WHERE due.next_attempt_at <= now() AND due.org_id NOT IN (
      SELECT busy.org_id FROM deliveries busy WHERE busy.claimed_until > now() GROUP BY 1 HAVING count(*) >= 4)
    ORDER BY due.next_attempt_at LIMIT 1 FOR UPDATE SKIP LOCKED)
  RETURNING d.org_id, d.id, (SELECT o.slug FROM organisations o WHERE o.id = d.org_id);
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION expire_deliveries() RETURNS void LANGUAGE sql SECURITY DEFINER
BEGIN ATOMIC
  DELETE FROM deliveries WHERE created_at < now() - interval '30 days';
END;
-- +goose StatementEnd

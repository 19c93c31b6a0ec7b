-- A server that has a bridge token is reached through its bridge, and has no URL.

-- +goose Up
ALTER TABLE servers ADD COLUMN bridge_token_hash bytea UNIQUE;

CREATE FUNCTION org_for_bridge(token_hash bytea) RETURNS SETOF uuid LANGUAGE sql STABLE SECURITY DEFINER
BEGIN ATOMIC SELECT org_id FROM servers WHERE bridge_token_hash = token_hash; END;

-- Agents' own tokens, for the organisation's URL. They name no grant, so no query of schema 17 finds them.

-- +goose Up
ALTER TABLE agents
  ADD follows_openings boolean NOT NULL DEFAULT false,
  ADD tool_mode        text NOT NULL DEFAULT 'all' CHECK (tool_mode IN ('all', 'search'));

-- A followed grant was made because its agent follows the openings. A withheld one was revoked by a person,
-- so following does not replace it.
ALTER TABLE grants ADD followed boolean NOT NULL DEFAULT false, ADD withheld boolean NOT NULL DEFAULT false;
CREATE INDEX ON agents (org_id, owner_id) WHERE follows_openings;

-- An agent's present token is always bounded, with or without an expiry.
ALTER TABLE tokens ALTER grant_id DROP NOT NULL, ADD agent_id uuid,
  ADD FOREIGN KEY (org_id, agent_id) REFERENCES agents (org_id, id) ON DELETE CASCADE,
  ADD CHECK ((grant_id IS NULL) <> (agent_id IS NULL));
CREATE INDEX ON tokens (agent_id) WHERE agent_id IS NOT NULL;

ALTER TABLE authorisations ALTER grant_id DROP NOT NULL, ADD agent_id uuid,
  ADD FOREIGN KEY (org_id, agent_id) REFERENCES agents (org_id, id) ON DELETE CASCADE,
  ADD CHECK ((grant_id IS NULL) <> (agent_id IS NULL));
CREATE INDEX ON authorisations (agent_id, id) WHERE agent_id IS NOT NULL;

-- The entries of the server's lists of prompts, resources and templates, by the name of the list.
ALTER TABLE offers ADD definitions json NOT NULL DEFAULT '{}';

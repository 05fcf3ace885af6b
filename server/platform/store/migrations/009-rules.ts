export const rules = `
-- A project has a row once the owner has chosen something for it.
CREATE TABLE projects (
  path TEXT PRIMARY KEY,
  -- Who decides on commands: 'ask', 'sandbox' or 'reviewer'.
  commands TEXT NOT NULL DEFAULT 'ask',
  -- The mode that the owner last chose in it.
  mode TEXT NOT NULL DEFAULT 'agent'
) STRICT;

CREATE TABLE rules (
  id TEXT PRIMARY KEY,
  project TEXT NOT NULL,
  pattern TEXT NOT NULL,
  -- 'allow' or 'deny'.
  effect TEXT NOT NULL,
  uses INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  UNIQUE (project, pattern, effect)
) STRICT;
`;

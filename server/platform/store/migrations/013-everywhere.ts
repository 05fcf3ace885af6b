export const everywhere = `
-- Terminal sessions
ALTER TABLE conversations ADD COLUMN terminal TEXT;
CREATE TABLE terminal_sessions (
  conversation_id TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
  progress TEXT NOT NULL
) STRICT;

-- Peers
ALTER TABLE pairing_links ADD COLUMN devices INTEGER NOT NULL DEFAULT 0;

-- The peers whose devices may control this relay.
CREATE TABLE devices_here (
  peer_id TEXT PRIMARY KEY REFERENCES peers ON DELETE CASCADE,
  credential_id TEXT NOT NULL UNIQUE REFERENCES credentials ON DELETE CASCADE
) STRICT;

-- The peers that this relay's devices may control.
CREATE TABLE devices_there (
  peer_id TEXT PRIMARY KEY REFERENCES peers ON DELETE CASCADE,
  id TEXT NOT NULL,
  key TEXT NOT NULL,
  -- The ids of the pushes that were last taken from it, which the next poll acknowledges.
  taken TEXT NOT NULL DEFAULT '[]'
) STRICT;

-- Pushes and withdrawals that wait for a peer to take them to its devices.
CREATE TABLE peer_pushes (
  id TEXT PRIMARY KEY,
  peer_id TEXT NOT NULL REFERENCES devices_here ON DELETE CASCADE,
  alert_id TEXT NOT NULL,
  -- Null for a withdrawal.
  subject TEXT,
  except_device TEXT,
  -- A card's row is kept after it is taken, to withdraw its notification when the card closes.
  taken INTEGER NOT NULL DEFAULT 0,
  UNIQUE (alert_id, peer_id)
) STRICT;

-- What each reachable peer last said of itself.
CREATE TABLE peer_reports (
  peer_id TEXT PRIMARY KEY REFERENCES peers ON DELETE CASCADE,
  body TEXT NOT NULL
) STRICT;

-- Relays that have not yet been told that they are unpaired.
CREATE TABLE farewells (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  url TEXT NOT NULL,
  key TEXT NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;

-- Schedules
ALTER TABLE schedules RENAME TO agents_schedules;
CREATE TABLE schedules (
  id TEXT PRIMARY KEY,
  conversation_id TEXT REFERENCES conversations ON DELETE SET NULL,
  fresh TEXT,
  setter TEXT,
  cron TEXT,
  time_zone TEXT,
  every_minutes INTEGER,
  first_at INTEGER NOT NULL,
  -- Null while it is paused.
  next_at INTEGER,
  last_prompt TEXT,
  unattended INTEGER NOT NULL DEFAULT 0,
  hops INTEGER NOT NULL,
  ceiling TEXT,
  title TEXT,
  text TEXT NOT NULL
) STRICT;
INSERT INTO schedules (id, conversation_id, setter, every_minutes, first_at, next_at, last_prompt, hops, ceiling, title, text)
  SELECT id, conversation_id, setter, every_minutes, next_at, next_at, last_prompt, hops, ceiling, title, text
  FROM agents_schedules;
DROP TABLE agents_schedules;
CREATE TABLE schedule_runs (
  number INTEGER PRIMARY KEY,
  schedule_id TEXT NOT NULL REFERENCES schedules ON DELETE CASCADE,
  id TEXT NOT NULL,
  at INTEGER NOT NULL,
  miss TEXT,
  reason TEXT
) STRICT;
CREATE INDEX runs_by_schedule ON schedule_runs (schedule_id);
-- The conversations that a schedule started, and may still archive.
CREATE TABLE schedule_conversations (
  conversation_id TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
  schedule_id TEXT NOT NULL REFERENCES schedules ON DELETE CASCADE
) STRICT;
`;

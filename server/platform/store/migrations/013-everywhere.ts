export const everywhere = `
-- Terminal sessions


-- Peers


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

SELECT 1;
`;

export const teamwork = `
  CREATE TABLE peers (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    -- Both are set if this relay can reach it.
    url TEXT,
    key TEXT,
    -- Both are set if it can reach this relay.
    credential_id TEXT UNIQUE,
    level TEXT
  ) STRICT;

  CREATE TABLE pairing_links (
    secret_hash TEXT PRIMARY KEY,
    level TEXT NOT NULL,
    expires_at INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE unlocks (
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    peer_id TEXT NOT NULL REFERENCES peers ON DELETE CASCADE,
    by_owner INTEGER NOT NULL,
    PRIMARY KEY (conversation_id, peer_id)
  ) STRICT;

  CREATE TABLE loop_counts (
    conversation_id TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    count INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE watches (
    id TEXT PRIMARY KEY,
    watcher TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    -- Null for this relay.
    peer_id TEXT REFERENCES peers ON DELETE CASCADE,
    cursor INTEGER NOT NULL,
    body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX watches_by_watcher ON watches (watcher);

  -- Kept after delivery, so that the same news is never told twice and wakes can be counted.
  CREATE TABLE tidings (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    watcher TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key TEXT NOT NULL,
    watch_id TEXT,
    rank INTEGER NOT NULL,
    held_until INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    told_at INTEGER,
    prompt_id TEXT,
    card_id TEXT,
    line TEXT NOT NULL,
    UNIQUE (watcher, key)
  ) STRICT;
  CREATE INDEX tidings_by_time ON tidings (watcher, told_at);

  CREATE TABLE schedules (
    id TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    setter TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    next_at INTEGER NOT NULL,
    every_minutes INTEGER,
    last_prompt TEXT,
    hops INTEGER NOT NULL,
    ceiling TEXT,
    title TEXT,
    text TEXT NOT NULL
  ) STRICT;

  CREATE INDEX asks ON cards (settled_at) WHERE NOT blocking;
  `;

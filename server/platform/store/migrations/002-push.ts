export const push = `
  CREATE TABLE push_subscriptions (
    device_id TEXT PRIMARY KEY REFERENCES credentials ON DELETE CASCADE,
    endpoint TEXT NOT NULL UNIQUE,
    keys TEXT NOT NULL,
    origin TEXT NOT NULL,
    topics TEXT NOT NULL,
    hide_text INTEGER NOT NULL,
    gone INTEGER NOT NULL DEFAULT 0,
    problem TEXT
  ) STRICT;

  CREATE TABLE alerts (
    id TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    cursor INTEGER NOT NULL,
    stage TEXT NOT NULL,
    since INTEGER NOT NULL,
    reminded INTEGER NOT NULL DEFAULT 0,
    subject TEXT NOT NULL
  ) STRICT;

  CREATE TABLE pushes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    device_id TEXT NOT NULL REFERENCES push_subscriptions ON DELETE CASCADE,
    alert_id TEXT NOT NULL,
    subject TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    -- Null once it is sent. A card's row is then kept until the card closes, to clear its notification.
    due_at INTEGER,
    was_sent INTEGER NOT NULL DEFAULT 0,
    UNIQUE (alert_id, device_id)
  ) STRICT;
`;

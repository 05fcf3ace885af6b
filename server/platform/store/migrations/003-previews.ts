export const previews = `
  CREATE TABLE previews (
    id TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    -- Not hashed: the owner is shown the link again.
    token TEXT NOT NULL UNIQUE,
    label TEXT NOT NULL,
    port INTEGER,
    dir TEXT,
    -- The origin that it has borrowed, when the lane has no wildcard.
    origin TEXT UNIQUE,
    boot_id TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    CHECK ((port IS NULL) <> (dir IS NULL))
  ) STRICT;

  CREATE TABLE uploads (
    id TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    name TEXT NOT NULL,
    mime_type TEXT NOT NULL,
    size INTEGER NOT NULL,
    hash TEXT NOT NULL,
    claimed INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX uploads_by_conversation ON uploads (conversation_id, claimed);
`;

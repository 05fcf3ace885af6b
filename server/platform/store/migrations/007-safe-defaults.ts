export const safeDefaults = `
-- Why the queue waits for the owner, if it does: 'stopped', 'failed', 'folder_missing' or 'restored'.
ALTER TABLE conversations ADD COLUMN queue_hold TEXT;
-- The owner has stopped a timer that its agent would revive.
ALTER TABLE conversations ADD COLUMN timers_off INTEGER NOT NULL DEFAULT 0;

-- The agent began it by itself.
ALTER TABLE turns ADD COLUMN unprompted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN model TEXT;
ALTER TABLE turns ADD COLUMN effort TEXT;
UPDATE turns SET (model, effort) = (SELECT model, effort FROM conversations WHERE id = conversation_id)
WHERE outcome IS NULL;

-- Who last chose a conversation's 'mode' or asked for 'work' in it, and the last event before that.
CREATE TABLE latest_wishes (
  conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
  kind TEXT NOT NULL,
  sender TEXT NOT NULL,
  cursor INTEGER NOT NULL,
  PRIMARY KEY (conversation_id, kind)
) STRICT, WITHOUT ROWID;

-- Deleted conversations whose files and text are still to be erased.
CREATE TABLE erasures (conversation_id TEXT PRIMARY KEY) STRICT;
CREATE TRIGGER conversation_removed AFTER DELETE ON conversations BEGIN
  INSERT INTO erasures VALUES (old.id) ON CONFLICT DO NOTHING;
END;

-- Every history that a conversation's agent has had. No foreign key: they are erased after it is deleted.
CREATE TABLE agent_sessions (
  conversation_id TEXT NOT NULL,
  provider TEXT NOT NULL,
  session_id TEXT NOT NULL,
  PRIMARY KEY (conversation_id, session_id)
) STRICT;
INSERT INTO agent_sessions SELECT id, provider, session_id FROM conversations WHERE session_id NOT NULL;
CREATE TRIGGER session_begun AFTER UPDATE OF session_id ON conversations WHEN new.session_id NOT NULL BEGIN
  INSERT INTO agent_sessions VALUES (new.id, new.provider, new.session_id) ON CONFLICT DO NOTHING;
END;

-- The projects that may start programs of their own, such as hooks and MCP servers.
CREATE TABLE trusted_projects (id TEXT PRIMARY KEY, path TEXT NOT NULL UNIQUE, created_at INTEGER NOT NULL) STRICT;
`;

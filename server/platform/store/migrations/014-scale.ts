export const scale = `
-- Search. The relay fills the new index once it has started, newest messages first.
DROP TABLE search;
CREATE VIRTUAL TABLE search USING fts5 (
  tokens, content = '', contentless_delete = 1, tokenize = 'ascii', prefix = '3 4 5 6 7 8 9 10 11 12'
);
-- The relay merges it in steps that are shorter than SQLite's own.
INSERT INTO search (search, rank) VALUES ('automerge', 0);

DROP TRIGGER message_added;
DROP TRIGGER message_changed;
DROP TRIGGER message_removed;
DROP TABLE search_backlog;
CREATE TABLE search_backlog (
  position INTEGER PRIMARY KEY,
  -- How much of the message's start is in the index as it now stands.
  indexed_bytes INTEGER NOT NULL
) STRICT;
INSERT INTO search_backlog SELECT position, 0 FROM items WHERE kind IN ('user', 'agent');

CREATE TRIGGER message_added AFTER INSERT ON items WHEN new.kind IN ('user', 'agent') BEGIN
  INSERT INTO search_backlog VALUES (new.position, 0) ON CONFLICT DO UPDATE SET indexed_bytes = 0;
END;
-- Of a reply that has only grown, the start stays indexed.
CREATE TRIGGER message_changed AFTER UPDATE OF text, details ON items WHEN new.kind IN ('user', 'agent') BEGIN
  INSERT INTO search_backlog VALUES (new.position, iif(
    new.details = old.details AND substr(CAST(new.text AS BLOB), 1, octet_length(old.text)) = CAST(old.text AS BLOB),
    octet_length(old.text), 0
  )) ON CONFLICT DO UPDATE SET indexed_bytes = min(indexed_bytes, excluded.indexed_bytes);
END;
CREATE TRIGGER message_removed AFTER DELETE ON items WHEN old.kind IN ('user', 'agent') BEGIN
  INSERT INTO search_backlog VALUES (old.position, 0) ON CONFLICT DO UPDATE SET indexed_bytes = 0;
END;

-- Home and its filters
CREATE INDEX conversations_by_folder ON conversations (archived, coalesce(source_cwd, cwd), activity_at, id);
CREATE INDEX conversations_by_worktree ON conversations (archived, cwd, activity_at, id) WHERE source_cwd NOT NULL;
CREATE INDEX conversations_by_group ON conversations (archived, group_name, activity_at, id) WHERE group_name NOT NULL;
CREATE INDEX conversations_by_unread ON conversations (archived, unread, activity_at, id);
CREATE INDEX failed_conversations ON conversations (archived, activity_at, id) WHERE failed OR terminal NOT NULL;
CREATE INDEX terminal_conversations ON conversations (id) WHERE terminal NOT NULL;
CREATE INDEX queued_prompts ON prompts (conversation_id) WHERE state = 'queued';
`;

export const search = `
  -- A message's tokens, under its position. They are made by server/conversations/search-text.ts.
  CREATE VIRTUAL TABLE search USING fts5 (
    tokens, content = '', contentless_delete = 1, tokenize = 'ascii', prefix = '3'
  );

  -- Messages that changed since they were indexed. A reply is not indexed again for each streamed chunk.
  CREATE TABLE search_backlog (position INTEGER PRIMARY KEY) STRICT;
  INSERT INTO search_backlog SELECT position FROM items WHERE kind IN ('user', 'agent');

  CREATE TRIGGER message_added AFTER INSERT ON items WHEN new.kind IN ('user', 'agent') BEGIN
    INSERT INTO search_backlog VALUES (new.position) ON CONFLICT DO NOTHING;
  END;
  CREATE TRIGGER message_changed AFTER UPDATE ON items WHEN new.kind IN ('user', 'agent') BEGIN
    INSERT INTO search_backlog VALUES (new.position) ON CONFLICT DO NOTHING;
  END;
  CREATE TRIGGER message_removed AFTER DELETE ON items WHEN old.kind IN ('user', 'agent') BEGIN
    INSERT INTO search_backlog VALUES (old.position) ON CONFLICT DO NOTHING;
  END;
  `;

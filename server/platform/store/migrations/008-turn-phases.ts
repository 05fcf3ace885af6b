export const turnPhases = `
-- 'preparing', 'prepared', 'running', 'finishing' or 'ended'.
ALTER TABLE turns ADD COLUMN phase TEXT NOT NULL DEFAULT 'ended';
UPDATE turns SET phase = 'running' WHERE outcome IS NULL;
CREATE INDEX unfinished_turns ON turns (conversation_id, phase) WHERE phase != 'ended';
DROP INDEX turns_by_conversation;
CREATE INDEX turns_by_conversation ON turns (conversation_id, started_at);

-- Giving an item its turn must not send it to the search index again.
DROP TRIGGER message_changed;
CREATE TRIGGER message_changed AFTER UPDATE OF text, details ON items WHEN new.kind IN ('user', 'agent') BEGIN
  INSERT INTO search_backlog VALUES (new.position) ON CONFLICT DO NOTHING;
END;

-- Null for an item from between turns, and for a message that no turn has taken.
ALTER TABLE items ADD COLUMN turn_id TEXT;
UPDATE items SET turn_id = CASE
  WHEN id IN (SELECT id FROM turns) THEN id
  WHEN kind = 'user' THEN (SELECT turn_id FROM prompts WHERE prompts.id = items.id AND state = 'steered')
  ELSE (
    SELECT iif(ended_at < items.created_at, NULL, id) FROM turns
    WHERE conversation_id = items.conversation_id AND started_at <= items.created_at
    ORDER BY started_at DESC LIMIT 1
  )
END;
UPDATE items SET turn_id = turns.id FROM turns WHERE items.id = turns.closing_item;

ALTER TABLE turns RENAME COLUMN unheard TO unconfirmed_answer;
ALTER TABLE conversations RENAME COLUMN held TO waits_for_card;
ALTER TABLE latest_wishes RENAME TO latest_choices;
ALTER TABLE tidings RENAME TO pending_notices;
DROP INDEX tidings_by_time;
CREATE INDEX pending_notices_by_time ON pending_notices (watcher, told_at);
`;

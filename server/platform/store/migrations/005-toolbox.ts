export const toolbox = `
  CREATE TABLE tool_log (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    tool TEXT NOT NULL,
    summary TEXT NOT NULL,
    decision TEXT NOT NULL,
    reason TEXT,
    enforcement TEXT,
    outcome TEXT,
    -- While a command runs, so that the next relay can end it.
    process_tree TEXT,
    at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX tool_log_by_conversation ON tool_log (conversation_id, number);
  CREATE INDEX tool_log_running ON tool_log (outcome) WHERE outcome = 'running';

  CREATE TABLE tool_outputs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    text TEXT NOT NULL
  ) STRICT;

  CREATE TABLE guard_notes (
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (conversation_id, name)
  ) STRICT;

  CREATE TABLE mcp_servers (
    name TEXT PRIMARY KEY,
    -- A hash of its entry in config.json.
    settings TEXT NOT NULL,
    tools TEXT NOT NULL,
    -- Hashes of the tools that a loop's grant covers.
    trusted TEXT NOT NULL
  ) STRICT;
  `;

export const spine = `
  CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

  CREATE TABLE events (
    cursor INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id TEXT,
    in_transcript INTEGER NOT NULL,
    -- Set for news, which outlasts the trimming of the rest.
    news_at INTEGER,
    body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX news ON events (cursor) WHERE news_at NOT NULL;

  CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    titled INTEGER NOT NULL,
    provider TEXT NOT NULL,
    cwd TEXT NOT NULL,
    mode TEXT NOT NULL,
    model TEXT,
    effort TEXT,
    group_name TEXT,
    -- The agent that started it: its conversation's id, after a peer's id and a slash if it is on one.
    creator TEXT,
    may_start INTEGER NOT NULL DEFAULT 1,
    guarded INTEGER NOT NULL DEFAULT 0,
    loop TEXT,
    lent INTEGER NOT NULL DEFAULT 0,
    unread INTEGER NOT NULL DEFAULT 0,
    session_id TEXT,
    can_steer INTEGER NOT NULL DEFAULT 0,
    facts TEXT NOT NULL DEFAULT '{}',
    failed INTEGER NOT NULL DEFAULT 0,
    held INTEGER NOT NULL DEFAULT 0,
    paused_until INTEGER,
    archived INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    activity_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX conversations_by_activity ON conversations (archived, activity_at, id);

  CREATE INDEX conversations_by_creator ON conversations (creator) WHERE creator NOT NULL;

  CREATE TABLE provider_facts (
    provider TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    reported_at INTEGER NOT NULL,
    PRIMARY KEY (provider, name)
  ) STRICT;

  CREATE TABLE commands (
    id TEXT PRIMARY KEY,
    conversation_id TEXT REFERENCES conversations ON DELETE CASCADE,
    fingerprint TEXT NOT NULL,
    result TEXT NOT NULL
  ) STRICT;
  CREATE INDEX commands_by_conversation ON commands (conversation_id);

  CREATE TABLE items (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    kind TEXT NOT NULL,
    running INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    details TEXT NOT NULL,
    text TEXT NOT NULL
  ) STRICT;
  CREATE INDEX items_by_conversation ON items (conversation_id, position);
  CREATE INDEX running_items ON items (conversation_id, kind) WHERE running;

  CREATE TABLE prompts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    state TEXT NOT NULL,
    delivery TEXT NOT NULL,
    turn_id TEXT,
    request_id TEXT,
    details TEXT NOT NULL,
    text TEXT NOT NULL
  ) STRICT;
  CREATE INDEX prompts_by_state ON prompts (conversation_id, state, turn_id);

  CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    mode TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    last_output_at INTEGER,
    stop_by INTEGER,
    -- The request whose answer the agent was last given, until the agent next shows that it lives.
    unheard TEXT,
    outcome TEXT,
    ended_at INTEGER,
    -- The item that says how it ended: its last reply, or why it failed.
    closing_item TEXT
  ) STRICT;
  CREATE INDEX turns_by_conversation ON turns (conversation_id);
  CREATE UNIQUE INDEX one_running_turn ON turns (conversation_id) WHERE outcome IS NULL;

  -- No foreign key: a deleted conversation's worker is remembered until its processes are gone.
  CREATE TABLE workers (
    id TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL UNIQUE,
    fingerprint TEXT NOT NULL,
    process_tree TEXT,
    contacted INTEGER NOT NULL DEFAULT 0,
    leaving INTEGER NOT NULL DEFAULT 0,
    last_command INTEGER NOT NULL DEFAULT 0,
    last_event INTEGER NOT NULL DEFAULT 0
  ) STRICT;

  CREATE TABLE worker_commands (
    worker_id TEXT NOT NULL REFERENCES workers ON DELETE CASCADE,
    number INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (worker_id, number)
  ) STRICT;

  CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    turn_id TEXT,
    route TEXT NOT NULL,
    state TEXT NOT NULL,
    body TEXT NOT NULL,
    outcome TEXT
  ) STRICT;
  CREATE INDEX requests_by_state ON requests (conversation_id, state);

  CREATE TABLE cards (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    request_id TEXT NOT NULL REFERENCES requests ON DELETE CASCADE,
    status TEXT NOT NULL,
    blocking INTEGER NOT NULL,
    expires_at INTEGER,
    settled_at INTEGER,
    answer TEXT,
    answer_id TEXT,
    answered_by TEXT,
    answered_by_id TEXT,
    delivery TEXT,
    reason TEXT,
    body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX cards_by_conversation ON cards (conversation_id, status);
  CREATE INDEX cards_by_request ON cards (request_id);
  CREATE INDEX cards_by_settling ON cards (settled_at, number);

  CREATE TABLE grants (
    id TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    key TEXT NOT NULL,
    covers TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    UNIQUE (conversation_id, key)
  ) STRICT;

  CREATE TABLE calls (
    id TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    tool TEXT NOT NULL,
    state TEXT NOT NULL,
    bridged INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    steps TEXT NOT NULL DEFAULT '{}',
    input TEXT NOT NULL,
    result TEXT
  ) STRICT;
  CREATE INDEX calls_by_state ON calls (conversation_id, state);

  CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    name TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    conversation_id TEXT REFERENCES conversations ON DELETE CASCADE,
    listed INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    last_seen_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX credentials_by_conversation ON credentials (conversation_id);

  CREATE TABLE sign_in_links (
    secret_hash TEXT PRIMARY KEY,
    code_hash TEXT NOT NULL,
    expires_at INTEGER NOT NULL
  ) STRICT;
  `;

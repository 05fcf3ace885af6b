export const worktrees = `
-- Both are null until the conversation next has a turn, if an earlier version made it.
ALTER TABLE conversations ADD COLUMN project TEXT;
ALTER TABLE conversations ADD COLUMN branch TEXT;
-- It works in a worktree of Beckon's, which was made for this folder.
ALTER TABLE conversations ADD COLUMN source_cwd TEXT;
-- Its agent was started in this folder, and has since entered a worktree of its own.
ALTER TABLE conversations ADD COLUMN moved_from TEXT;
-- Its next agent must be given the transcript, as after a fork or an undo.
ALTER TABLE conversations ADD COLUMN inherits INTEGER NOT NULL DEFAULT 0;
-- What to tell its agent with the next prompt.
ALTER TABLE conversations ADD COLUMN agent_note TEXT;

-- Where the conversation was when the turn began.
ALTER TABLE turns ADD COLUMN cwd TEXT;
ALTER TABLE turns ADD COLUMN moved_from TEXT;
-- The last message for which the hooks before a prompt have run.
ALTER TABLE turns ADD COLUMN cleared_prompt TEXT;
UPDATE turns SET cleared_prompt = id WHERE phase = 'running';

-- On a turn's last item: where the agent's own history can be forked to keep all up to here.
ALTER TABLE items ADD COLUMN fork_point TEXT;

-- Each time that a transcript was taken back: from which position, and which history its agent had until then.
CREATE TABLE rewinds (
  id TEXT PRIMARY KEY,
  conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
  position INTEGER NOT NULL,
  session_id TEXT,
  inherits INTEGER NOT NULL,
  cwd TEXT NOT NULL,
  moved_from TEXT
) STRICT;
CREATE INDEX rewinds_by_conversation ON rewinds (conversation_id);

CREATE TABLE rewound_items (
  rewind_id TEXT NOT NULL REFERENCES rewinds ON DELETE CASCADE,
  position INTEGER NOT NULL,
  id TEXT NOT NULL,
  kind TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  details TEXT NOT NULL,
  text TEXT NOT NULL,
  turn_id TEXT,
  fork_point TEXT,
  PRIMARY KEY (rewind_id, position)
) STRICT;

-- What each turn, undo and discard did to files. 'snapshot' and 'changes' name blobs in the home folder.
CREATE TABLE checkpoints (
  number INTEGER PRIMARY KEY AUTOINCREMENT,
  conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
  -- 'turn', 'background', 'undo', 'discard', 'fork' or 'deleted'.
  kind TEXT NOT NULL,
  -- The transcript item with which it begins.
  item_id TEXT NOT NULL,
  turn_id TEXT,
  -- The top of the working tree.
  folder TEXT NOT NULL,
  -- 'open', 'done' or 'failed'.
  state TEXT NOT NULL,
  snapshot TEXT,
  changes TEXT,
  -- For an undo: the item that the transcript goes back to, once the files have.
  rewinds_to TEXT,
  summary TEXT,
  prunes_after INTEGER,
  overlaps INTEGER NOT NULL DEFAULT 0,
  started_at INTEGER NOT NULL,
  ended_at INTEGER
) STRICT;
CREATE INDEX checkpoints_by_conversation ON checkpoints (conversation_id, number);
CREATE INDEX open_checkpoints ON checkpoints (conversation_id) WHERE state = 'open';
CREATE INDEX checkpoints_by_folder ON checkpoints (folder, ended_at);

-- What a job runs and prints is in its folder, so a restored database has no command to run again.
CREATE TABLE jobs (
  id TEXT PRIMARY KEY,
  conversation_id TEXT,
  title TEXT NOT NULL,
  state TEXT NOT NULL DEFAULT 'running',
  stopping INTEGER NOT NULL DEFAULT 0,
  exit_code INTEGER,
  cause TEXT,
  scratch TEXT,
  ended_at INTEGER
) STRICT;
CREATE INDEX jobs_by_conversation ON jobs (conversation_id);

-- A row outlives its conversations for as long as it has a folder or kept work. worktree-table.ts explains the columns.
CREATE TABLE worktrees (
  id TEXT PRIMARY KEY,
  path TEXT NOT NULL UNIQUE,
  project TEXT NOT NULL,
  git_dir TEXT NOT NULL,
  source TEXT NOT NULL,
  copies_from TEXT NOT NULL,
  branch TEXT NOT NULL,
  own_branch TEXT,
  upstream TEXT,
  base_ref TEXT,
  base_commit TEXT NOT NULL,
  head TEXT NOT NULL,
  state TEXT NOT NULL,
  job_id TEXT,
  is_new INTEGER NOT NULL DEFAULT 0,
  is_unnamed INTEGER NOT NULL DEFAULT 0,
  is_pinned INTEGER NOT NULL DEFAULT 0,
  is_trusted INTEGER NOT NULL DEFAULT 0,
  trusted_until INTEGER,
  problem TEXT,
  unsaved TEXT
) STRICT;

CREATE TABLE setup_commands (project TEXT PRIMARY KEY, command TEXT NOT NULL) STRICT;

-- The commit on which the owner started a conversation. Its agent cannot have written what that commit holds.
CREATE TABLE start_commits (
  conversation_id TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
  commit_id TEXT NOT NULL
) STRICT;
`;

export const shipping = `
-- Jobs
ALTER TABLE jobs ADD COLUMN kind TEXT;
ALTER TABLE jobs ADD COLUMN terminal INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN cwd TEXT;
ALTER TABLE jobs ADD COLUMN after_id TEXT;

-- Shipping
CREATE TABLE git_jobs (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
  tree TEXT NOT NULL,
  action TEXT NOT NULL,
  request TEXT NOT NULL,
  head TEXT,
  state TEXT NOT NULL
) STRICT;
CREATE INDEX git_jobs_by_conversation ON git_jobs (conversation_id);

CREATE TABLE pull_requests (
  conversation_id TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
  watched TEXT NOT NULL
) STRICT;

ALTER TABLE conversations ADD COLUMN pull_request TEXT;
`;

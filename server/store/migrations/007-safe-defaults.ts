export const safeDefaults = `
-- Why the queue waits for the owner, if it does: 'stopped', 'folder_missing' or 'restored'.
ALTER TABLE conversations ADD COLUMN queue_hold TEXT;
`;

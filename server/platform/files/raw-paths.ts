// A file's name need not be UTF-8. A raw path is its bytes read as Latin-1, which loses nothing.

export const raw = (text: string): string => Buffer.from(text).toString("latin1");
export const bytesOf = (path: string): Buffer => Buffer.from(path, "latin1");
export const readable = (path: string): string => bytesOf(path).toString();

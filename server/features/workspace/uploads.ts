// Photos and files that the owner sends. Each lies in `uploads/<conversation>/<upload>/` under its own name.
import { constants, copyFileSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import { dirname, extname, join } from "node:path";
import { type Attachment, fileLimits } from "../../../shared/features/files.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { isReadablePicture } from "../../agents/providers/pictures.ts";
import type { Home } from "../../platform/config/home.ts";
import { sniff } from "../../platform/files/media-type.ts";
import { statsAt } from "../../platform/files/stats.ts";
import type { Store } from "../../platform/store/store.ts";

export type StoredUpload = Attachment & { path: string };

type UploadRow = Attachment & { conversationId: string; hash: string };

/** Long enough for a message that waits in an offline phone's outbox. */
const UNCLAIMED_MS = 7 * 24 * 3600 * 1000;
const NAME_BYTES = 200;
const COLUMNS = "id, conversation_id AS conversationId, name, mime_type AS mimeType, size, hash";

export function createUploads(store: Store, home: Home) {
  const incoming = join(home.root, "uploads-incoming");
  rmSync(incoming, { recursive: true, force: true });

  const rowOf = (id: string): UploadRow | undefined =>
    store.get(`SELECT ${COLUMNS} FROM uploads WHERE id = ?`, id);
  const pathOf = ({ conversationId, id, name }: UploadRow): string =>
    join(home.uploads, conversationId, id, name);

  function find(conversationId: string, id: string): StoredUpload {
    const row = rowOf(id);
    if (row?.conversationId === conversationId) return { ...attachmentOf(row), path: pathOf(row) };
    throw new Refusal("not_found", "An attachment is not on the relay, or no longer. Attach it again.");
  }

  function keep(row: UploadRow, draft: string): Attachment {
    const earlier = rowOf(row.id);
    if (earlier?.hash === row.hash && pathOf(earlier) === pathOf(row)) return attachmentOf(earlier);
    if (earlier)
      throw new Refusal("id_reused", `The id ${row.id} was used for another file. Make a new UUID.`);
    store.commit(() => {
      store.run(
        "INSERT INTO uploads (id, conversation_id, name, mime_type, size, hash, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
        ...[row.id, row.conversationId, row.name, row.mimeType, row.size, row.hash, Date.now()],
      );
      mkdirSync(dirname(pathOf(row)), { recursive: true, mode: 0o700 });
      renameSync(draft, pathOf(row));
    });
    return attachmentOf(row);
  }

  return {
    /** Stores an upload. Repeating it with the same id and content changes nothing. */
    async receive(
      conversationId: string,
      id: string,
      givenName: string,
      request: Request,
    ): Promise<Attachment> {
      checkSize(Number(request.headers.get("content-length")));
      const name = safeName(givenName);
      mkdirSync(incoming, { recursive: true, mode: 0o700 });
      const draft = join(incoming, crypto.randomUUID());
      try {
        const content = await save(request, draft);
        const mimeType = await mimeTypeOf(draft, name);
        const unreadable = (mimeType.startsWith("image/") && !(await isReadablePicture(draft))) || undefined;
        return { ...keep({ id, conversationId, name, mimeType, ...content }, draft), unreadable };
      } finally {
        await rm(draft, { force: true });
      }
    },
    find,
    /** Marks uploads as used by a message, so they are kept for as long as their conversation. */
    claim: (conversationId: string, ids: string[]): StoredUpload[] =>
      [...new Set(ids)].map((id) => {
        const upload = find(conversationId, id);
        store.run("UPDATE uploads SET claimed = 1 WHERE id = ?", id);
        return upload;
      }),
    /** Gives another conversation a copy of its own, which outlasts the first. One that is gone keeps only its name. */
    copy(from: string, to: string, attachment: Attachment): Attachment {
      const row = rowOf(attachment.id);
      if (row?.conversationId !== from || !statsAt(pathOf(row))?.isFile()) return attachment;
      mkdirSync(incoming, { recursive: true, mode: 0o700 });
      const draft = join(incoming, crypto.randomUUID());
      copyFileSync(pathOf(row), draft, constants.COPYFILE_FICLONE);
      const copy = keep({ ...row, id: crypto.randomUUID(), conversationId: to }, draft);
      store.run("UPDATE uploads SET claimed = 1 WHERE id = ?", copy.id);
      return copy;
    },
    /** Removes what no message has claimed in time. A file that the database does not know is left alone. */
    sweep(): void {
      const sql = `DELETE FROM uploads WHERE NOT claimed AND created_at < ? RETURNING ${COLUMNS}`;
      const stale = store.all<UploadRow>(sql, Date.now() - UNCLAIMED_MS).map((row) => dirname(pathOf(row)));
      for (const folder of stale) rmSync(folder, { recursive: true, force: true });
    },
  };
}

async function save(request: Request, path: string): Promise<{ size: number; hash: string }> {
  await using file = await open(path, "wx", 0o600);
  const hasher = new Bun.SHA256();
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    checkSize(size);
    hasher.update(chunk);
    await file.appendFile(chunk);
  }
  await file.sync();
  return { size, hash: hasher.digest("base64") };
}

function checkSize(bytes: number): void {
  if (bytes <= fileLimits.uploadBytes) return;
  const remedy = "Copy it to the machine another way, and give the agent its path.";
  throw new Refusal("too_large", `A file may be ${fileLimits.uploadBytes / 2 ** 20} MiB at most. ${remedy}`);
}

async function mimeTypeOf(path: string, name: string): Promise<string> {
  const [byName = ""] = Bun.file(name).type.split(";");
  const claimsMedia = /^(image|video|audio)\//.test(byName);
  const sniffed = await sniff(path);
  if (byName.startsWith("text/")) return byName;
  return sniffed?.mimeType ?? (claimsMedia ? "application/octet-stream" : byName);
}

/**
 * Reduces a name to one path segment with no control characters, since the agent gets the path on a line of
 * its own.
 */
function safeName(given: string): string {
  const lastSegment = given.toWellFormed().split(/[/\\]/).at(-1) ?? "";
  const name = lastSegment.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, " ").trim();
  if (/^\.*$/.test(name)) return "file";
  if (Buffer.byteLength(name) <= NAME_BYTES) return name;
  // No character takes more than four bytes.
  const extension = [...extname(name)].slice(0, 10);
  return [...[...name].slice(0, NAME_BYTES / 4 - extension.length), ...extension].join("");
}

function attachmentOf({ id, name, mimeType, size }: UploadRow): Attachment {
  return { id, name, mimeType, size };
}

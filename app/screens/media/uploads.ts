// Files on their way to the relay. Each is stored on the device until it has arrived, and then moves to the message's draft.
import { effect, type Signal, signal, untracked } from "@preact/signals";
import type { DBSchema } from "idb";
import { type Attachment, fileLimits, fileUrls } from "../../../shared/features/files.ts";
import type { ErrorBody } from "../../../shared/http/errors.ts";
import { inBackground } from "../../relay/background.ts";
import { database } from "../../relay/database.ts";
import { newId } from "../../relay/id.ts";
import { connection } from "../../relay/session.ts";
import { editMessageDraft, messageDraft } from "../conversation/message-draft.ts";

interface StoredUpload {
  id: string;
  conversationId: string;
  file: File;
}

export interface Upload extends StoredUpload {
  /** From 0 to 1. Undefined while no request is under way. */
  progress: Signal<number | undefined>;
  /** Why it cannot be uploaded. It is not tried again unasked. */
  refusal: Signal<string | undefined>;
  /** The device has no room for it, so it would not outlive the page. */
  unstored: Signal<boolean>;
  /** `fetch` does not report an upload's progress. */
  request: XMLHttpRequest;
}

interface UploadsSchema extends DBSchema {
  files: { key: string; value: StoredUpload };
}

const open = database<UploadsSchema>("beckon-uploads", 1, (db) => {
  db.createObjectStore("files", { keyPath: "id" });
});

export const uploads = signal<Upload[]>([]);

export function uploadsOf(conversationId: string): Upload[] {
  return uploads.value.filter((upload) => upload.conversationId === conversationId);
}

export function attach(conversationId: string, files: Iterable<File>): void {
  for (const file of files) {
    const stored = { id: newId(), conversationId, file };
    const upload = begin(stored);
    if (upload.refusal.value) continue;
    open()
      .then((db) => db.put("files", stored))
      .catch((error: unknown) => {
        console.warn("Beckon could not store a file.", error);
        upload.unstored.value = true;
      });
  }
}

/** Takes up what an earlier page left, and tries again whenever the connection returns. */
export async function resumeUploads(): Promise<void> {
  effect(() => {
    if (connection.value === "live") untracked(() => uploads.value.filter(isWaiting).forEach(startUpload));
  });
  for (const stored of await (await open()).getAll("files")) {
    if (!uploads.value.some(({ id }) => id === stored.id)) begin(stored);
  }
}

function isWaiting({ progress, refusal }: Upload): boolean {
  return progress.value === undefined && refusal.value === undefined;
}

function begin(stored: StoredUpload): Upload {
  const upload: Upload = {
    ...stored,
    progress: signal(undefined),
    refusal: signal(undefined),
    unstored: signal(false),
    request: new XMLHttpRequest(),
  };
  uploads.value = [...uploads.value, upload];
  startUpload(upload);
  return upload;
}

/** Also tries a failed one again. The id stays, so the relay keeps one copy. */
export function startUpload(upload: Upload): void {
  const { id, conversationId, file, progress, refusal, request } = upload;
  if (file.size > fileLimits.uploadBytes) {
    refusal.value = `Over ${fileLimits.uploadBytes / 2 ** 20} MiB. Copy it to the machine another way.`;
    return;
  }
  refusal.value = undefined;
  progress.value = 0;
  request.open("PUT", `${fileUrls.upload(conversationId, id)}?${new URLSearchParams({ name: file.name })}`);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => {
    progress.value = loaded / (total || 1);
  };
  request.onload = request.onerror = () => {
    const answer: Attachment | Partial<ErrorBody> | null = request.response;
    progress.value = undefined;
    if (answer && "id" in answer) arrive(upload, answer);
    else if (answer?.error?.code !== "unauthorized") refusal.value = answer?.error?.message;
  };
  request.send(file);
}

export function dropUpload(upload: Upload): void {
  upload.request.abort();
  uploads.value = uploads.value.filter((each) => each !== upload);
  inBackground(
    "clear a stored file",
    open().then((db) => db.delete("files", upload.id)),
  );
}

export async function clearUploads(): Promise<void> {
  uploads.value.forEach(dropUpload);
  await (await open()).clear("files");
}

/** Another tab may have uploaded the same stored file. */
function arrive(upload: Upload, attachment: Attachment): void {
  const { attachments = [] } = messageDraft(upload.conversationId);
  const others = attachments.filter(({ id }) => id !== attachment.id);
  editMessageDraft(upload.conversationId, { attachments: [...others, attachment] });
  dropUpload(upload);
}

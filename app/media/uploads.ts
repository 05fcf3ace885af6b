// Files on their way to the relay. One that has arrived moves to the message's draft, and so outlives the page.
import { type Signal, signal } from "@preact/signals";
import type { ErrorBody } from "../../shared/errors.ts";
import { type Attachment, fileLimits, fileUrls } from "../../shared/files.ts";
import { editMessageDraft, messageDraft } from "../conversation/message-draft.ts";
import { newId } from "../sync/id.ts";

export interface Upload {
  id: string;
  conversationId: string;
  file: File;
  /** From 0 to 1. */
  progress: Signal<number>;
  problem: Signal<string | undefined>;
  /** `fetch` does not report an upload's progress. */
  request: XMLHttpRequest;
}

const uploads = signal<Upload[]>([]);

export function uploadsOf(conversationId: string): Upload[] {
  return uploads.value.filter((upload) => upload.conversationId === conversationId);
}

export function attach(conversationId: string, files: Iterable<File>): void {
  for (const file of files) {
    const upload: Upload = {
      id: newId(),
      conversationId,
      file,
      progress: signal(0),
      problem: signal(undefined),
      request: new XMLHttpRequest(),
    };
    uploads.value = [...uploads.value, upload];
    startUpload(upload);
  }
}

/** Also tries a failed one again. The id stays, so the relay keeps one copy. */
export function startUpload(upload: Upload): void {
  const { id, conversationId, file, progress, problem, request } = upload;
  if (file.size > fileLimits.uploadBytes) {
    problem.value = `Over ${fileLimits.uploadBytes / 2 ** 20} MiB. Copy it to the machine another way.`;
    return;
  }
  problem.value = undefined;
  progress.value = 0;
  request.open("PUT", `${fileUrls.upload(conversationId, id)}?${new URLSearchParams({ name: file.name })}`);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => {
    progress.value = loaded / (total || 1);
  };
  request.onload = request.onerror = () => {
    const answer: Attachment | Partial<ErrorBody> | null = request.response;
    if (answer && "id" in answer) arrive(upload, answer);
    else problem.value = answer?.error?.message ?? "Not uploaded. Check your connection.";
  };
  request.send(file);
}

export function dropUpload(upload: Upload): void {
  upload.request.abort();
  uploads.value = uploads.value.filter((each) => each !== upload);
}

function arrive(upload: Upload, attachment: Attachment): void {
  const { attachments = [] } = messageDraft(upload.conversationId);
  editMessageDraft(upload.conversationId, { attachments: [...attachments, attachment] });
  dropUpload(upload);
}

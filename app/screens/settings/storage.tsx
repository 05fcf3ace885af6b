import type { VNode } from "preact";
import { checkpointLimits } from "../../../shared/features/checkpoints.ts";
import { type StoragePart, storageLimits } from "../../../shared/features/storage.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { sizeInWords } from "../../ui/file-labels.ts";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";

interface Part {
  title: string;
  /** How long it is kept, or how to have less of it. */
  about: string;
  /** The settings page on which it is managed. */
  page?: string;
}

const { backupDays, newestBackups, jobOutputDays } = storageLimits;

const PARTS: Record<StoragePart | "worktrees", Part> = {
  worktrees: { title: "Worktrees", about: "Freed when you archive their conversation", page: "worktrees" },
  database: { title: "Conversations", about: "Kept until you delete them" },
  uploads: { title: "Attachments", about: "Deleted with their conversation" },
  checkpoints: { title: "Checkpoints", about: `For undo. Kept for up to ${checkpointLimits.keptDays} days` },
  jobs: { title: "Output of commands", about: `Kept for up to ${jobOutputDays} days` },
  backups: {
    title: "Backups",
    about: `Kept for ${backupDays} days. The newest ${newestBackups} always stay`,
  },
  agents: { title: "Installed agents", about: "The programs that Beckon has installed", page: "versions" },
  providers: { title: "Agents' histories", about: "Those that Beckon holds go with their conversation" },
  other: { title: "Everything else", about: "Logs, the built app and a reserve for a full disk" },
};

const sum = (sizes: Record<string, number>): number => Object.values(sizes).reduce((a, b) => a + b, 0);

export function StorageSection(): VNode {
  const relay = useRelay();
  const storage = useResource(() => relay.call("GET /api/storage"));
  // These may take far longer to measure, so the rest does not wait for them.
  const worktrees = useResource(async () => sum((await relay.call("GET /api/worktrees/sizes")).bytes));
  return (
    <Fetched from={storage}>
      {({ path, bytes, freeBytes }) => {
        const sizes: Record<string, number | undefined> = { ...bytes, worktrees: worktrees.value };
        const total = sizeInWords(sum(bytes) + (worktrees.value ?? 0));
        return (
          <>
            <p role="status">
              Beckon takes {worktrees.value === undefined && "at least "}
              <strong>{total}</strong>.
              <br />
              The disk has {sizeInWords(freeBytes)} free.
            </p>
            <div class="group">
              {Object.entries(PARTS).map(([id, part]) => (
                <Row key={id} part={part} bytes={sizes[id]} hasFailed={Boolean(worktrees.problem)} />
              ))}
            </div>
            <Problem>{!storage.problem && worktrees.problem}</Problem>
            <p class="hint">
              Everything but the worktrees is in <code>{path}</code>.
            </p>
          </>
        );
      }}
    </Fetched>
  );
}

function Row({ part, bytes, hasFailed }: { part: Part; bytes?: number; hasFailed: boolean }): VNode {
  const relay = useRelay();
  const unknown = hasFailed ? "Not known" : "Measuring…";
  const content = (
    <>
      <RowText title={part.title}>{part.about}</RowText>
      <span class="size">{bytes === undefined ? unknown : sizeInWords(bytes)}</span>
    </>
  );
  return part.page ? (
    <a class="row" href={relay.link(`/settings/${part.page}`)}>
      {content}
      <Icon name="next" />
    </a>
  ) : (
    <div class="row">{content}</div>
  );
}

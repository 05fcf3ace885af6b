import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { isOpen } from "../../../shared/features/shipping.ts";
import { limits } from "../../../shared/http/limits.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Form } from "../../ui/form.tsx";
import { Icon } from "../../ui/icon.tsx";
import { LazyIcon, type LazyIconName } from "../../ui/lazy-icon.tsx";
import { useLocation } from "../../ui/location.ts";
import { Confirm, Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";
import { Grants } from "../cards/grants.tsx";
import { LoopSheet } from "../guarded/loops.tsx";
import { TerminalSheet } from "../handover/terminal.tsx";
import { GroupSheet } from "../home/group-sheet.tsx";
import { requested } from "../home/row.tsx";
import { useRunningJobs } from "../jobs/running-jobs.tsx";
import { PreviewsSheet } from "../previews/lazy.ts";
import { projectPath } from "../projects/project-path.ts";
import { TeamworkSheet } from "../teamwork/teamwork-sheet.tsx";
import { terminalPath } from "../terminal/terminal-path.ts";
import { ForkSheet } from "../undo/fork-sheet.tsx";
import { ExportSheet } from "./export-sheet.tsx";

interface SheetProps {
  conversation: Conversation;
  onClose(): void;
}

const sheets = {
  previews: Previews,
  terminal: TerminalSheet,
  teamwork: TeamworkSheet,
  group: GroupSheet,
  fork: ForkSheet,
  handOver: HandOver,
  rename: Rename,
  export: ExportSheet,
  loop: LoopSheet,
  grants: StandingApprovals,
  delete: Delete,
};
type SheetName = keyof typeof sheets;

export function Menu({ conversation }: { conversation: Conversation }): VNode {
  const [open, setOpen] = useState<SheetName | "menu">();
  const props = { conversation, onClose: () => setOpen(undefined) };
  const Chosen = open && open !== "menu" && sheets[open];
  return (
    <>
      <button
        type="button"
        class="icon-button"
        aria-label="Menu"
        aria-haspopup="dialog"
        onClick={() => setOpen("menu")}
      >
        <Icon name="more" />
      </button>
      {open === "menu" && <MenuItems {...props} onChoose={setOpen} />}
      {Chosen && <Chosen {...props} />}
    </>
  );
}

function MenuItems({
  conversation,
  onClose,
  onChoose,
}: SheetProps & { onChoose(sheet: SheetName): void }): VNode {
  const relay = useRelay();
  const { route } = useLocation();
  const action = useAction();
  const { id, title, cwd, sourceCwd, archived, attached } = conversation;
  const isOnThisHost = cwd.startsWith("/");

  async function toggleArchived(): Promise<void> {
    if (archived) {
      await relay.call("PATCH /api/conversations/:id", { params: { id }, body: { archived: false } });
      return onClose();
    }
    // Home says what that would stop, and offers Undo.
    route("/", true);
    requested.value = { conversation, skipsMenu: true };
  }

  async function markUnread(): Promise<void> {
    // Leave first, because an open conversation marks itself read.
    route("/");
    await relay.call("PATCH /api/conversations/:id", { params: { id }, body: { unread: true } });
  }

  const item = (icon: LazyIconName, label: string, work: SheetName | (() => Promise<void>)): VNode => (
    <button
      type="button"
      class={work === "delete" ? "row urgent" : "row"}
      disabled={action.busy}
      onClick={() => (typeof work === "string" ? onChoose(work) : action.run(work))}
    >
      <LazyIcon name={icon} /> {label}
    </button>
  );
  const link = (icon: LazyIconName, label: string, href: string): VNode => (
    <a class="row" href={href}>
      <LazyIcon name={icon} /> {label}
    </a>
  );

  return (
    <Sheet title={title} onClose={onClose}>
      <p class="hint">
        <code>{cwd}</code>
      </p>
      <div class="menu-tiles">
        {isOnThisHost && link("execute", "Terminal", terminalPath(id))}
        {isOnThisHost && item("fetch", "Previews", "previews")}
        {!attached && item("branch", "Fork", "fork")}
        {item("archive", archived ? "Unarchive" : "Archive", toggleArchived)}
      </div>
      <div class="menu">
        {!attached && item("swap", "Continue with another agent", "handOver")}
        {!attached &&
          !conversation.terminal &&
          isOnThisHost &&
          item("laptop", "Continue in a terminal", "terminal")}
        {conversation.guarded && item("lock", `Guarded, in the loop ${conversation.loop}`, "loop")}
        {!attached && link("shield", "Project rules and sandbox", projectPath(relay, sourceCwd ?? cwd))}
        {item("checked", "Standing approvals", "grants")}
        {!attached && item("task", "Watches and schedules", "teamwork")}
        <hr />
        {item("edit", "Rename", "rename")}
        {item("folder", "Move to group", "group")}
        {item("download", "Export as Markdown", "export")}
        {item("unread", "Mark as unread", markUnread)}
        {item("delete", "Delete", "delete")}
      </div>
      <Problem>{action.problem}</Problem>
    </Sheet>
  );
}

function Previews({ conversation, onClose }: SheetProps): VNode {
  return <PreviewsSheet conversationId={conversation.id} onClose={onClose} />;
}

function HandOver(props: SheetProps): VNode {
  return <ForkSheet {...props} handsOver />;
}

function Rename({ conversation, onClose }: SheetProps): VNode {
  const relay = useRelay();
  const [title, setTitle] = useState(conversation.title);
  const action = useAction();

  async function save(): Promise<void> {
    await relay.call("PATCH /api/conversations/:id", { params: { id: conversation.id }, body: { title } });
    onClose();
  }

  return (
    <Sheet title="Rename" onClose={onClose}>
      <Form class="stack" onSubmit={() => action.run(save)}>
        <label class="field">
          Title
          <input
            autofocus
            value={title}
            maxLength={limits.titleCharacters}
            onInput={(event) => setTitle(event.currentTarget.value)}
          />
        </label>
        <Problem>{action.problem}</Problem>
        <button type="submit" class="button primary" disabled={action.busy || title.trim() === ""}>
          Save
        </button>
      </Form>
    </Sheet>
  );
}

function StandingApprovals({ conversation, onClose }: SheetProps): VNode {
  return (
    <Sheet title="Standing approvals" onClose={onClose}>
      <Grants conversationId={conversation.id} />
    </Sheet>
  );
}

function Delete({
  conversation: { id, title, sourceCwd, pullRequest, terminal },
  onClose,
}: SheetProps): VNode {
  const relay = useRelay();
  const { route } = useLocation();
  const running = useRunningJobs(id)
    .map((job) => oneLine(job.title, 30))
    .join(", ");

  async function remove(): Promise<void> {
    await relay.call("DELETE /api/conversations/:id", { params: { id } });
    route("/", true);
    relay.overview.removeConversation(id);
  }

  return (
    <Confirm title="Delete this conversation?" verb="Delete" onConfirm={remove} onClose={onClose}>
      {terminal
        ? `Its agent goes on in its terminal, and its next turn there shows “${title}” again. `
        : `Its agent stops, and the transcript of “${title}” is gone for good, with its checkpoints. `}
      {running && `This also stops ${running}. `}
      {sourceCwd
        ? "Its branch and uncommitted work stay, in Settings under Worktrees."
        : "Files in its folder stay."}
      {pullRequest && isOpen(pullRequest) && ` Pull request #${pullRequest.number} stays open.`}
    </Confirm>
  );
}

// What each scope shows: its heading, its files, and for a branch its commits.
import type { ComponentChildren, VNode } from "preact";
import type { ChangeScope, Commit, RepositoryChanges } from "../../../shared/features/changes.ts";
import { count } from "../../../shared/text/count.ts";
import { Empty } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { age } from "../../ui/time.ts";
import { FileList, NestedFiles, Opener, Totals } from "./file-list.tsx";
import { keyOf, type Source } from "./patch.tsx";
import { useRemembered } from "./place.ts";

/** With no more than this, every diff is open from the start. */
const FEW_FILES = 3;

export interface ScopeProps {
  source: Source;
  changes: RepositoryChanges;
  show(scope: ChangeScope, turnId?: string): void;
}

export function TurnScope({ source, changes, show }: ScopeProps): VNode {
  const { turn } = changes;
  if (!turn) return <Empty title="The agent has not had a turn yet" />;
  const { id, prompt, running, recorded, outside, earlier, later } = turn;
  const step = (label: string, icon: "back" | "next", to?: string): VNode => (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      disabled={!to}
      onClick={() => show("turn", to)}
    >
      <Icon name={icon} />
    </button>
  );
  return (
    <>
      <Heading title={prompt || "A turn with no message"} changes={changes} note={running && "so far"}>
        {(earlier || later) && [step("Earlier turn", "back", earlier), step("Later turn", "next", later)]}
      </Heading>
      <Files source={{ ...source, query: { scope: "turn", turnId: id } }} changes={changes}>
        {recorded || running ? (
          <Empty title={running ? "This turn has changed no files yet" : "This turn changed no files"} />
        ) : (
          <Empty title="This turn's changes were not recorded">
            <p>It has no checkpoint. What it did may show under Uncommitted or Branch.</p>
          </Empty>
        )}
      </Files>
      {!recorded && changes.files.length > 0 && <p class="hint">Only a part of this turn was recorded.</p>}
      {outside > 0 && (
        <p class="hint">It changed {count(outside, "file")} outside this conversation's folder.</p>
      )}
    </>
  );
}

export function UncommittedScope({ source, changes, show }: ScopeProps): VNode {
  const { commit, workIn } = changes;
  return (
    <>
      <Heading title={branchName(changes)} changes={changes} note={!commit && "no commits yet"} />
      <Files source={source} changes={changes}>
        <Empty title={commit ? "Nothing has changed since the last commit" : "This folder has no files yet"}>
          {workIn && (
            <button type="button" class="button" onClick={() => show(workIn)}>
              {workIn === "turn" ? "See what the last turn did" : "See the commits"}
            </button>
          )}
        </Empty>
      </Files>
    </>
  );
}

export function BranchScope({ source, changes }: ScopeProps): VNode {
  const { base, ahead = 0, behind = 0, commits = [] } = changes;
  const distance = ahead + behind === 0 ? `level with ${base}` : `${ahead} ahead, ${behind} behind ${base}`;
  return (
    <>
      <Heading
        title={branchName(changes)}
        changes={changes}
        note={base ? distance : "no base branch to compare with"}
      />
      <Files source={source} changes={changes}>
        {commits.length === 0 && (
          <Empty title={base ? `This branch has nothing that ${base} lacks` : "No commits yet"} />
        )}
      </Files>
      {commits.length > 0 && <h2 class="caption">{base ? count(ahead, "commit") : "Latest commits"}</h2>}
      <div class="group changed-files">
        {commits.map((commit) => (
          <CommitEntry key={commit.id} conversationId={source.conversationId} commit={commit} />
        ))}
        {ahead > commits.length && (
          <p class="row muted">And {count(ahead - commits.length, "earlier commit")}</p>
        )}
      </div>
    </>
  );
}

function CommitEntry({ conversationId, commit }: { conversationId: string; commit: Commit }): VNode {
  const source = { conversationId, query: { commit: commit.id } };
  const [isOpen, setIsOpen] = useRemembered(`open ${keyOf(source)}`, false);
  return (
    <div data-place={keyOf(source)}>
      <Opener isOpen={isOpen} onChange={setIsOpen}>
        <RowText title={commit.subject}>
          {[commit.id.slice(0, 7), commit.author, age(commit.createdAt)].join(" · ")}
        </RowText>
      </Opener>
      {isOpen && <NestedFiles source={source} opensUpTo={FEW_FILES} />}
    </div>
  );
}

function branchName({ branch, commit }: RepositoryChanges): string {
  return branch ?? `Detached at ${commit}`;
}

interface HeadingProps {
  title: string;
  changes: RepositoryChanges;
  note: string | false;
  children?: ComponentChildren;
}

function Heading({ title, changes, note, children }: HeadingProps): VNode {
  const hasFiles = changes.files.length > 0;
  return (
    <div class="changes-summary">
      <p class="row-text">
        <b class="scope-title" dir="auto">
          {title}
        </b>
        <small>
          {hasFiles && <Totals {...changes} />}
          {hasFiles && note && " · "}
          {note}
        </small>
      </p>
      {children}
    </div>
  );
}

/** `children` stand in for an empty list. */
function Files({
  source,
  changes,
  children,
}: Omit<ScopeProps, "show"> & { children: ComponentChildren }): VNode {
  if (changes.files.length === 0) return <>{children}</>;
  return (
    <>
      <div class="group changed-files">
        <FileList source={source} {...changes} opensUpTo={FEW_FILES} />
      </div>
      <p class="hint">Tap a line to comment on it. Tick a file once you have read it.</p>
    </>
  );
}

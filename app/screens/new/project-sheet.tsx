import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useRelay } from "../../relay/relay.ts";
import { folderName } from "../../ui/file-labels.ts";
import { Form, verbatim } from "../../ui/form.tsx";
import { Icon, type IconName } from "../../ui/icon.tsx";
import { hasKeyboard } from "../../ui/layout.ts";
import { RowText } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import type { SheetProps } from "./chips.tsx";
import { isFolder } from "./choices.ts";
import { FolderBrowser } from "./folder-picker.tsx";
import { isMakingProject, type ProjectKind, proposeProject } from "./new-project.tsx";

interface Offer {
  icon: IconName;
  title: string;
  detail?: string;
  isChosen?: boolean;
  take(): void;
}

/** One field takes a recent project, a path, an address to clone or a new name. Enter takes the first row. */
export function ProjectSheet({
  choices,
  onClose,
  onMake,
}: SheetProps & { onMake?(kind: ProjectKind): void }): VNode {
  const relay = useRelay();
  const [typed, setTyped] = useState("");
  const [browsing, setBrowsing] = useState(false);
  const text = typed.trim();
  const isPath = isFolder(text);
  const isAddress = !isPath && /[/:]/.test(text);

  function choose(folder: string): void {
    choices.pick("folder", folder);
    onClose();
  }

  function make(kind: ProjectKind): void {
    if (text) proposeProject(relay, kind === "clone" ? { address: text } : { name: text });
    onClose();
    onMake?.(kind);
  }

  const recent = choices.folders
    .filter((folder) => folder.toLowerCase().includes(text.toLowerCase()))
    .map(
      (folder): Offer => ({
        icon: "folder",
        title: folderName(folder),
        detail: folder,
        isChosen: folder === choices.cwd,
        take: () => choose(folder),
      }),
    );
  const path: Offer[] = isPath
    ? [{ icon: "folder", title: "Use this folder", detail: text, take: () => choose(typed) }]
    : [];
  const others: Offer[] = [];
  if (!text || isPath) others.push({ icon: "search", title: "Browse", take: () => setBrowsing(true) });
  if (onMake && !isMakingProject(relay)) {
    if (!text || isPath || isAddress)
      others.push({ icon: "inbox", title: "Clone a repository", detail: text, take: () => make("clone") });
    if (!isPath && !isAddress)
      others.push({ icon: "plus", title: "New project", detail: text, take: () => make("empty") });
  }

  if (browsing) {
    return (
      <Sheet title="Choose a folder" onClose={onClose}>
        <FolderBrowser from={isPath ? text : choices.cwd} onChoose={choose} />
      </Sheet>
    );
  }
  return (
    <Sheet title="Project" onClose={onClose}>
      <Form onSubmit={() => text && [...path, ...recent, ...others][0]?.take()}>
        <input
          {...verbatim}
          autofocus={hasKeyboard.value}
          aria-label="Project"
          placeholder="Name, path, or address to clone"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </Form>
      <Offers label="Folders" offers={[...path, ...recent]} />
      <Offers label="Other ways" offers={others} />
    </Sheet>
  );
}

function Offers({ label, offers }: { label: string; offers: Offer[] }): VNode {
  return (
    <ul class="group" aria-label={label}>
      {offers.map(({ icon, title, detail, isChosen, take }) => (
        <li key={title + detail}>
          <button type="button" class="row" aria-pressed={isChosen} onClick={take}>
            <Icon name={icon} />
            <RowText title={title}>{detail}</RowText>
            {isChosen && <Icon name="check" />}
          </button>
        </li>
      ))}
    </ul>
  );
}

/** For an agent that runs in the cloud. Its `cwd` is `repository#branch`. */
export function RepositorySheet({ choices: { cwd, pick }, onClose }: SheetProps): VNode {
  const [repository = "", ...rest] = cwd.split("#");
  const branch = rest.join("#");
  const change = (name: string, checkout: string): void =>
    pick("repository", checkout ? `${name}#${checkout}` : name);
  return (
    <Sheet title="Repository" onClose={onClose}>
      <Form class="stack" onSubmit={onClose}>
        <label class="field">
          GitHub repository
          <input
            {...verbatim}
            placeholder="owner/name"
            value={repository}
            onInput={(event) => change(event.currentTarget.value, branch)}
          />
        </label>
        <label class="field">
          Branch
          <input
            {...verbatim}
            placeholder="Its default branch"
            value={branch}
            onInput={(event) => change(repository, event.currentTarget.value)}
          />
        </label>
        <button type="submit" class="button primary">
          Done
        </button>
      </Form>
    </Sheet>
  );
}

// New's chips, and the smaller of the sheets that they open.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useRelay } from "../../relay/relay.ts";
import { machineName } from "../../relay/relays.ts";
import { Problem } from "../../ui/feedback.tsx";
import { folderName } from "../../ui/file-labels.ts";
import { Icon } from "../../ui/icon.tsx";
import { LazyIcon, type LazyIconName } from "../../ui/lazy-icon.tsx";
import { Option, RowText } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";
import { LoopPicker } from "../guarded/loops.tsx";
import { labelIn, ModePicker, modeWords } from "../providers/pickers.tsx";
import { NEW_SCHEDULE, schedulePath } from "../schedules/paths.ts";
import { AgentSheet } from "./agent-sheet.tsx";
import type { Choices } from "./choices.ts";
import { MachineSheet } from "./machine.tsx";
import { ModelSheet, useModels } from "./model-sheet.tsx";
import type { ProjectKind } from "./new-project.tsx";
import { ProjectSheet, RepositorySheet } from "./project-sheet.tsx";
import { branchInWords, WorktreePicker } from "./worktree-picker.tsx";

type Subject = "Machine" | "Project" | "Branch" | "Agent" | "Model" | "Mode" | "Options";

export interface SheetProps {
  choices: Choices;
  onClose(): void;
}

interface ModeChipsProps {
  choices: Choices;
  /** Left out while that is not possible. */
  onStartEmpty?(): Promise<void>;
}

const ICONS: Partial<Record<Subject, LazyIconName>> = {
  Machine: "swap",
  Project: "folder",
  Branch: "branch",
  Agent: "spark",
};

/** Above the box: where the work is done, and by whom. */
export function PlaceChips({
  choices,
  onMake,
}: {
  choices: Choices;
  /** Left out where no project can be made. */
  onMake?(kind: ProjectKind): void;
}): VNode {
  const { agents, cwd, isRemote, worktree } = choices;
  const machine = machineName(useRelay());
  const [repository, ...branch] = cwd.split("#");
  return (
    <div class="new-chips">
      {machine && !choices.isForSchedule && (
        <Chip subject="Machine" words={machine}>
          {(onClose) => <MachineSheet onClose={onClose} />}
        </Chip>
      )}
      {isRemote ? (
        <>
          <Chip subject="Project" words={repository || "Repository"}>
            {(onClose) => <RepositorySheet choices={choices} onClose={onClose} />}
          </Chip>
          <Chip subject="Branch" words={branch.join("#") || "Default branch"}>
            {(onClose) => <RepositorySheet choices={choices} onClose={onClose} />}
          </Chip>
        </>
      ) : (
        <Chip subject="Project" words={cwd === "~" ? "Home folder" : folderName(cwd)}>
          {(onClose) => <ProjectSheet choices={choices} onClose={onClose} onMake={onMake} />}
        </Chip>
      )}
      {(worktree.repository || worktree.isOn) && (
        <Chip subject="Branch" words={branchInWords(worktree)}>
          {(onClose) => (
            <Sheet title="Branch" onClose={onClose}>
              <WorktreePicker choice={worktree} />
            </Sheet>
          )}
        </Chip>
      )}
      <Chip key="agent" subject="Agent" words={agents.map(({ label }) => label).join(" + ") || "Agent"}>
        {(onClose) => <AgentSheet choices={choices} onClose={onClose} />}
      </Chip>
    </div>
  );
}

/** In the box, where a conversation has its model and mode too. */
export function ModeChips({ choices, onStartEmpty }: ModeChipsProps): VNode {
  const { mode, guarded } = choices;
  return (
    <>
      <Chip subject="Model" words={useModelInWords(choices)}>
        {(onClose) => <ModelSheet choices={choices} onClose={onClose} />}
      </Chip>
      <Chip subject="Mode" words={modeWords[mode].label} isRisky={mode === "autopilot"}>
        {(onClose) => <ModeSheet choices={choices} onClose={onClose} />}
      </Chip>
      <Chip subject="Options" words={guarded.length > 0 ? "Guarded" : "More"}>
        {(onClose) => <OptionsSheet choices={choices} onClose={onClose} onStartEmpty={onStartEmpty} />}
      </Chip>
    </>
  );
}

interface ChipProps {
  subject: Subject;
  words: string;
  isRisky?: boolean;
  /** The sheet that it opens. */
  children(onClose: () => void): VNode;
}

function Chip({ subject, words, isRisky, children }: ChipProps): VNode {
  const [isOpen, setIsOpen] = useState(false);
  const icon = ICONS[subject];
  return (
    <>
      <button
        type="button"
        class={isRisky ? "chip warning" : "chip"}
        aria-label={`${subject}: ${words}`}
        aria-haspopup="dialog"
        onClick={() => setIsOpen(true)}
      >
        {icon && <LazyIcon name={icon} />}
        <bdi>{words}</bdi>
        {!icon && subject !== "Options" && <Icon name="down" />}
      </button>
      {isOpen && children(() => setIsOpen(false))}
    </>
  );
}

function useModelInWords({ agents, modelOf }: Choices): string {
  const { value: models } = useModels(agents[0]?.id);
  const chosen = agents.flatMap(({ id }) => modelOf(id) ?? []).filter((model) => model !== "default");
  if (chosen.length === 0) return "Default";
  return chosen.map((model) => labelIn(models?.models, model)).join(" + ");
}

function ModeSheet({ choices: { mode, allGuarded, pick }, onClose }: SheetProps): VNode {
  return (
    <Sheet title="Mode" onClose={onClose}>
      {allGuarded ? (
        <>
          <div class="group">
            <Option
              type="checkbox"
              label="Plan first"
              description={modeWords.plan.description}
              checked={mode === "plan"}
              onChange={(checked) => pick("mode", checked ? "plan" : "agent")}
            />
          </div>
          <p class="hint">Guarded: its loop decides what asks, in every mode.</p>
        </>
      ) : (
        <ModePicker
          value={mode}
          onChange={(chosen) => {
            pick("mode", chosen);
            onClose();
          }}
        />
      )}
    </Sheet>
  );
}

/** Guarded stays on for an agent that cannot be guarded. Otherwise choosing that agent would silently give it a shell. */
function OptionsSheet({ choices, onClose, onStartEmpty }: SheetProps & ModeChipsProps): VNode {
  const { agents, guarded, offer, wantsGuard, loop, pick } = choices;
  const relay = useRelay();
  const action = useAction();
  const always = agents.filter(({ id }) => offer?.alwaysGuarded.includes(id));
  const obstacle = guarded.map(({ id }) => offer?.unguardable[id]).find(Boolean);
  return (
    <Sheet title="More" onClose={onClose}>
      {always.map(({ id, label }) => (
        <p key={id} class="hint">
          {label} is always guarded: it has declared tools, and no shell.
        </p>
      ))}
      {(always.length === 0 || always.length < agents.length) && (
        <div class="group">
          <Option
            type="checkbox"
            label="Guarded"
            description="Declared tools only, and no shell"
            checked={wantsGuard}
            onChange={(checked) => pick("guard", checked)}
          />
        </div>
      )}
      <Problem>{obstacle}</Problem>
      {guarded.length > 0 && offer && !obstacle && (
        <>
          <h3 class="caption">Loop</h3>
          <LoopPicker loops={offer.loops} chosen={loop} onChoose={(name) => pick("loop", name)} />
        </>
      )}
      {!choices.isForSchedule && (
        <div class="group">
          {!choices.picks.agents && (
            <a class="row" href={relay.link(schedulePath(NEW_SCHEDULE, { from: "new" }))}>
              <RowText title="Run on a schedule">This message, at times such as weekdays at 9</RowText>
              <Icon name="next" />
            </a>
          )}
          <a
            class="row"
            href={relay.link(`/continue?${new URLSearchParams({ provider: agents[0]?.id ?? "" })}`)}
          >
            <RowText title="Continue one from your desk">A conversation that you began in a terminal</RowText>
            <Icon name="next" />
          </a>
          {!choices.picks.agents && (
            <button
              type="button"
              class="row"
              disabled={!onStartEmpty || action.busy}
              onClick={() => onStartEmpty && action.run(onStartEmpty)}
            >
              <RowText title="Start without a message">To look at the files, or run a command first</RowText>
              <Icon name="next" />
            </button>
          )}
        </div>
      )}
      <Problem>{action.problem}</Problem>
    </Sheet>
  );
}

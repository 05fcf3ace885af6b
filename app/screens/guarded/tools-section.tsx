import type { VNode } from "preact";
import { useState } from "preact/hooks";
import {
  inWords,
  type LoopStatus,
  type SandboxStatus,
  type ToolStatus,
} from "../../../shared/features/guarded.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { useAction } from "../../ui/use-action.ts";
import { CallLog } from "./call-log.tsx";

const views = { Tools: Catalog, Calls: CallLog };

export function ToolsSection(): VNode {
  const [shown, setShown] = useState<keyof typeof views>("Tools");
  const View = views[shown];
  return (
    <>
      <div class="inline tool-views">
        {(["Tools", "Calls"] as const).map((name) => (
          <button
            key={name}
            type="button"
            class={name === shown ? "button tinted" : "button"}
            aria-pressed={name === shown}
            onClick={() => setShown(name)}
          >
            {name}
          </button>
        ))}
      </div>
      <View />
    </>
  );
}

function Catalog(): VNode {
  const relay = useRelay();
  const catalog = useResource(() => relay.call("GET /api/tools"), { topic: "tools" });
  return (
    <Fetched from={catalog}>
      {({ sandbox, tools, loops }) => {
        const own = tools.filter(({ source }) => source !== "shipped");
        const shipped = tools.filter(({ source }) => source === "shipped");
        return (
          <>
            <Sandbox status={sandbox} />
            <ToolList title="Your tools" tools={own} />
            {own.length === 0 && (
              <>
                <h2 class="caption">Your tools</h2>
                <p class="hint">
                  None yet. To add one, put a JSON file in <code>tools/</code> of Beckon's home folder.
                </p>
              </>
            )}
            <h2 class="caption">Loops</h2>
            <ul class="group" aria-label="Loops">
              {loops.map((loop) => (
                <LoopRow key={loop.file} loop={loop} />
              ))}
            </ul>
            <ToolList title="Shipped tools" tools={shipped.filter(({ unavailable }) => !unavailable)} />
            <ToolList title="Not installed" tools={shipped.filter(({ unavailable }) => unavailable)} />
          </>
        );
      }}
    </Fetched>
  );
}

function Sandbox({ status }: { status: SandboxStatus }): VNode {
  return (
    <section class="group" aria-label="Sandbox">
      <div class="row">
        <RowText title="Sandbox">
          {status.works
            ? "Commands run in bubblewrap, with only what they declare."
            : `${status.reason} Until then tools are taken at their word, and project code asks first.`}
        </RowText>
        <span class={status.works ? "tag" : "tag warning"}>{status.works ? "enforced" : "declared"}</span>
      </div>
    </section>
  );
}

function ToolList({ title, tools }: { title: string; tools: ToolStatus[] }): VNode | null {
  if (tools.length === 0) return null;
  return (
    <>
      <h2 class="caption">{title}</h2>
      <ul class="group" aria-label={title}>
        {tools.map((tool) => (
          <ToolRow key={tool.file ?? tool.name} tool={tool} />
        ))}
      </ul>
    </>
  );
}

function LoopRow({ loop }: { loop: LoopStatus }): VNode {
  return (
    <li class="row wraps">
      <RowText title={loop.name}>
        {loop.description}
        {loop.unknownTools.length > 0 && (
          <span class="warning"> Its whitelist names no such tool: {loop.unknownTools.join(", ")}.</span>
        )}
      </RowText>
      {loop.source === "own" && <span class="tag">yours</span>}
      <Problem>{loop.unavailable}</Problem>
    </li>
  );
}

function ToolRow({ tool }: { tool: ToolStatus }): VNode {
  const { name, description, touches, unavailable, changed, loops, file } = tool;
  const mark = markOf(tool);
  return (
    <li>
      <details class="tool">
        <summary class="row">
          <RowText title={name}>
            {unavailable ? <span class="warning">{unavailable}</span> : inWords(touches) || "touches nothing"}
          </RowText>
          {mark && <span class="tag warning">{mark}</span>}
          <Icon name="down" />
        </summary>
        <div class="stack">
          {description && <p>{description}</p>}
          {unavailable && touches.length > 0 && <p class="muted">It {inWords(touches)}.</p>}
          {loops.length > 0 && <p class="muted">In the loops: {loops.join(", ")}</p>}
          {file && <code>{file}</code>}
          {changed && <Trust name={name} />}
        </div>
      </details>
    </li>
  );
}

function markOf({ unavailable, changed, loops, enforcement }: ToolStatus): string | undefined {
  if (unavailable) return undefined;
  if (changed) return "changed";
  if (loops.length === 0) return "in no loop";
  return enforcement === "declared" ? "declared" : undefined;
}

function Trust({ name }: { name: string }): VNode {
  const relay = useRelay();
  const { run, busy, problem } = useAction();
  return (
    <>
      <p class="warning">
        Its server has added or altered it, so it asks even where a loop grants that server.
      </p>
      <Problem>{problem}</Problem>
      <button
        type="button"
        class="button"
        disabled={busy}
        onClick={() => run(() => relay.call("POST /api/tools/:name/trust", { params: { name } }))}
      >
        Trust it as it is now
      </button>
    </>
  );
}

// docs/agent-tools.md against the tools that a relay really offers.
import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { actions } from "../../server/features/teamwork/actions/catalog.ts";
import { failureCodes } from "../../server/features/teamwork/failure.ts";
import { connectAgent } from "../rigs/agent-client.ts";
import { ROOT, startRelay } from "../rigs/relay.ts";

const relay = await startRelay({ config: { agentSessions: true } });
const agent = await connectAgent(relay);
const { tools } = await agent.client.listTools();
const relayTool = tools.find(({ name }) => name === "relay_tool");
const page = await Bun.file(join(ROOT, "docs/agent-tools.md")).text();
afterAll(() => agent.close().then(relay.close));

/** The rows of the first table under a heading, as the code words in each cell. */
function table(heading: string) {
  const lines =
    page
      .split(`# ${heading}\n`)[1]
      ?.match(/(?:^\|.*\n)+/m)?.[0]
      .trim()
      .split("\n") ?? [];
  const cellsOf = (line: string) => line.split("|").slice(1, -1);
  const wordsOf = (cell: string) =>
    cell.match(/(?<=`)[\w*]+(?=`)|^ \w+(?= +$)/g)?.map((word) => word.trim()) ?? [];
  return lines.slice(2).map((line) => cellsOf(line).map(wordsOf));
}
const firstColumn = (heading: string) =>
  table(heading)
    .flatMap(([names]) => names ?? [])
    .sort();

test("every tool has a section, and the simple ones list their parameters", () => {
  expect(tools.map(({ name }) => name)).toEqual(["ask_user", "preview", "relay_tool"]);
  for (const { name, inputSchema } of tools.slice(0, 2)) {
    expect(firstColumn(name)).toEqual(Object.keys(inputSchema.properties ?? {}).sort());
  }
});

test("relay_tool's actions, levels and parameters are as documented", () => {
  const documented = table("relay_tool").map(([[name = ""] = [], [level] = [], parameters = []]) => ({
    name,
    level,
    parameters,
  }));
  const {
    action,
    relay: _,
    ...properties
  } = (relayTool?.inputSchema.properties ?? {}) as Record<string, { enum?: string[] }>;
  expect(documented.map(({ name }) => name)).toEqual(action?.enum ?? []);
  expect(documented).toHaveLength(23);
  for (const { name, level, parameters } of documented) {
    expect(relayTool?.description).toContain(`\n${name}(${parameters.join(", ")})`);
    expect({ name, level }).toEqual({ name, level: actions[name]?.level });
  }
  const used = new Set(
    documented.flatMap(({ parameters }) => parameters.map((name) => name.replace("*", ""))),
  );
  expect([...used].sort()).toEqual(Object.keys(properties).sort());
});

test("its events and error codes are as documented", () => {
  const events = relayTool?.inputSchema.properties?.events as { items: { enum: string[] } };
  expect(firstColumn("Events")).toEqual(events.items.enum.toSorted());
  expect(firstColumn("Errors")).toEqual(failureCodes.toSorted());
});

test("it costs the model under 5,000 characters a turn", () => {
  expect(JSON.stringify(relayTool).length).toBeLessThan(5000);
});

// `bun run docs` writes docs/routes.md from the relay's own routes and their schemas.
import { join } from "node:path";
import { accessRules } from "../../server/platform/http/routes.ts";
import { restoreBuild } from "../rigs/builds.ts";
import { BECKON, createScratch, ROOT } from "../rigs/relay.ts";

export const REFERENCE = join(ROOT, "docs", "routes.md");

export async function listRoutes() {
  await using scratch = createScratch({
    command: BECKON.with(-1, join(import.meta.dirname, "list-routes.ts")),
  });
  restoreBuild(scratch.home);
  const { code, stdout, stderr } = await scratch.run();
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

export function routeReference(routes): string {
  const sections = [...Map.groupBy(routes, ({ section }) => section)].toSorted(([a], [b]) =>
    a.localeCompare(b),
  );
  return `# Routes

\`bun run docs\` writes this page from the routes' schemas. [api.md](api.md) has the rules that they share, and says what
the fields mean. A \`?\` marks what may be left out, and a range is of a number, or of the length of a string or list.

| Who | Admits |
| --- | --- |
${Object.entries(accessRules)
  .map(([name, { who }]) => `| ${name} | ${who} |`)
  .join("\n")}

${sections.map(([name, own]) => `## ${name}\n\n| Route | Who | Input | Does or returns |\n| --- | --- | --- | --- |\n${own.map(row).join("\n")}`).join("\n\n")}
`;
}

function row({ method, path, access, summary, query, body }): string {
  const input = [
    ...fieldsOf(query).map((field) => `query \`${field}\``),
    ...fieldsOf(body).map((field) => `\`${field}\``),
  ];
  const cells = [`\`${method} ${path}\``, access, input.join("<br>"), summary];
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
}

function fieldsOf(schema): string[] {
  return Object.entries(schema?.properties ?? {}).map(
    ([name, field]) => `${name}${schema.required?.includes(name) ? "" : "?"}: ${typeOf(field)}`,
  );
}

function typeOf(schema): string {
  const { type, format, items, properties, anyOf = schema.oneOf } = schema;
  const values = "const" in schema ? [schema.const] : schema.enum;
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  if (anyOf) return [...new Set(anyOf.map(typeOf))].join(" | ");
  if (properties) return `{${fieldsOf(schema).join(", ")}}`;
  return `${items ? `[${typeOf(items)}]` : (format ?? [type ?? "any"].flat().join(" | "))}${rangeOf(schema)}`;
}

function rangeOf({ minimum, maximum, minLength, maxLength, minItems, maxItems }): string {
  const [least, most] = [minimum ?? minLength ?? minItems, maximum ?? maxLength ?? maxItems].map((bound) =>
    Math.abs(bound) < Number.MAX_SAFE_INTEGER ? bound : undefined,
  );
  if (most === undefined) return least === undefined ? "" : ` ≥ ${least}`;
  return least === undefined ? ` ≤ ${most}` : ` ${least}–${most}`;
}

if (import.meta.main) await Bun.write(REFERENCE, routeReference(await listRoutes()));

// Plays `cloudflared tunnel`, after Cloudflare's documentation of locally managed and quick tunnels.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { fail, stateIn } from "./state.ts";

export interface Connector {
  pid: number;
  ingress: { hostname?: string; service: string }[];
}

const state = stateIn();
state.noteCall(["cloudflared", ...process.argv.slice(2)]);
const text = { type: "string" } as const;
const { values, positionals } = parseArgs({
  options: { config: text, output: text, url: text },
  allowPositionals: true,
});
const [, command, ...rest] = positionals;
const folder = join(process.env.HOME ?? "", ".cloudflared");
const tunnels = state.read<{ id: string; name: string }[]>("cloudflare-tunnels", []);
const say = (level: string, line: string) => console.error(`${new Date().toISOString()} ${level} ${line}`);

function connect(name: string, ingress: Connector["ingress"]): void {
  if (state.read("cloudflare-refuses", false)) {
    say(
      "ERR",
      'Register tunnel error from server side error="Unauthorized" token=eyJhIjoiMTIzNDU2Nzg5MCJ9abc',
    );
    process.exit(1);
  }
  state.write(`connector-${name}`, { pid: process.pid, ingress });
  say("INF", "Registered tunnel connection connIndex=0 location=ams01 protocol=quic");
  setTimeout(() => undefined, 300_000);
}

if (values.url) {
  const hostname = `words-${process.pid}.trycloudflare.com`;
  say("INF", "Requesting new quick Tunnel on trycloudflare.com...");
  say("INF", `|  https://${hostname}                       |`);
  connect(hostname, [{ hostname, service: values.url }]);
} else if (command === "run") {
  if (!existsSync(join(folder, `${rest[0]}.json`))) fail("tunnel credentials file not found");
  const { ingress } = Bun.YAML.parse(readFileSync(values.config ?? "", "utf8")) as Connector;
  if (ingress.at(-1)?.hostname) fail("The last ingress rule must match all URLs");
  connect("named", ingress);
} else if (command === "login") {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "cert.pem"), "");
} else if (!existsSync(join(folder, "cert.pem"))) {
  fail("Cannot determine default origin certificate path");
} else if (command === "list" && values.output === "json") {
  console.log(JSON.stringify(tunnels));
} else if (command === "create") {
  if (tunnels.some(({ name }) => name === rest[0])) fail("tunnel with name already exists");
  const id = crypto.randomUUID();
  writeFileSync(join(folder, `${id}.json`), "{}");
  state.write("cloudflare-tunnels", [...tunnels, { id, name: rest[0] }]);
} else if (command === "route" && rest[0] === "dns") {
  const [, id, hostname = ""] = rest;
  const records = state.read<Record<string, string>>("cloudflare-dns", {});
  if ((records[hostname] ?? id) !== id) fail("An A, AAAA, or CNAME record with that host already exists.");
  state.write("cloudflare-dns", { ...records, [hostname]: id });
} else {
  fail(`unknown command: ${command}`);
}

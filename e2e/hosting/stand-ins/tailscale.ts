// Plays `tailscale status`, `serve` and `funnel`, after Tailscale's CLI reference.
import { parseArgs } from "node:util";
import { fail, stateIn } from "./state.ts";

const NAME = "laptop.tail1234.ts.net";
const state = stateIn();
state.noteCall(["tailscale", ...process.argv.slice(2)]);
const { values, positionals } = parseArgs({
  options: {
    json: { type: "boolean" },
    bg: { type: "boolean" },
    https: { type: "string", default: "443" },
    "set-path": { type: "string" },
  },
  allowPositionals: true,
});
const [command, target] = positionals;
const ports = state.read<Record<string, { target: string; funnel: boolean }>>("tailscale", {});

function serveConfig(): object {
  const entries = Object.entries(ports);
  if (entries.length === 0) return {};
  const open = entries.filter(([, { funnel }]) => funnel);
  return {
    TCP: Object.fromEntries(entries.map(([port]) => [port, { HTTPS: true }])),
    Web: Object.fromEntries(
      entries.map(([port, served]) => [`${NAME}:${port}`, { Handlers: { "/": { Proxy: served.target } } }]),
    ),
    ...(open.length > 0 && {
      AllowFunnel: Object.fromEntries(open.map(([port]) => [`${NAME}:${port}`, true])),
    }),
  };
}

if (command === "status" && values.json) {
  const BackendState = state.read("tailscale-backend", "Running");
  console.log(JSON.stringify({ BackendState, Self: { DNSName: `${NAME}.` }, CertDomains: [NAME] }));
} else if ((command !== "serve" && command !== "funnel") || !target) {
  fail(`tailscale: unknown subcommand: ${command}`);
} else if (target === "status" && values.json) {
  console.log(JSON.stringify(serveConfig()));
} else if (state.read("tailscale-denies", false)) {
  fail("sending serve config: Access denied: serve config denied");
} else if (target === "off") {
  if (!ports[values.https]) fail("error: failed to remove web serve: handler does not exist");
  state.write("tailscale", { ...ports, [values.https]: undefined });
} else {
  const funnel = command === "funnel";
  if (!values.bg) fail("Without --bg this would stay in the foreground.");
  if (funnel && !["443", "8443", "10000"].includes(values.https)) fail("port is not allowed for funnel");
  state.write("tailscale", { ...ports, [values.https]: { target, funnel } });
}

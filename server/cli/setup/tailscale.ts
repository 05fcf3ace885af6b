import { Refusal } from "../../../shared/http/errors.ts";
import { LOOPBACK, laneAt, type SetupMethod, type Targets } from "./method.ts";
import { closePort, machineName, type ServedPort, servedPorts, servePort } from "./tailscale-cli.ts";

const RELAY_PORTS = [443, 4443, 4444, 4445];
/** Funnel works only on these and on 443, which is the relay's. */
const FUNNEL_PORTS = [8443, 10000];
const LANE_PORTS = [...FUNNEL_PORTS, 10001, 10002];

export const tailscale: SetupMethod = {
  description: "Tailscale (recommended): a stable name that only your own devices can reach",
  flags: ["https-port", "funnel"],
  async obstacle() {
    try {
      await machineName();
      return undefined;
    } catch (error) {
      if (error instanceof Refusal) return error.message;
      throw error;
    }
  },

  async plan({ flags, previews, targets }) {
    const { funnel = false } = flags;
    const [name, served] = await Promise.all([machineName(), servedPorts()]);
    const originAt = (port: number): string => new URL(`https://${name}:${port}`).origin;
    const othersAt = (port: number): ServedPort | undefined =>
      served.find((each) => each.port === port && !isOurs(each, targets));

    const port = relayPort(flags["https-port"], served, targets);
    const candidates = previews ? (funnel ? FUNNEL_PORTS : LANE_PORTS) : [];
    const lanePorts = candidates.filter((each) => each !== port && !othersAt(each));
    if (previews && lanePorts.length === 0) {
      const remedy = "Free one with `tailscale serve --https=PORT off`, or give --no-previews.";
      throw new Refusal("conflict", `Tailscale serves something else on ${candidates.join(", ")}. ${remedy}`);
    }
    const origins = lanePorts.map(originAt);
    const audience = funnel ? "the whole internet, through Funnel" : "your tailnet";
    const replaced = othersAt(port);

    return {
      consequences: [
        `Tailscale serves the relay at ${originAt(port)}, to your tailnet only. Your phone needs Tailscale too.`,
        ...(replaced
          ? [`That replaces what it serves there now (${replaced.target ?? "not a proxy"}).`]
          : []),
        ...(previews ? [`It serves previews at ${origins.join(", ")}, to ${audience}.`] : []),
      ],
      async prepare({ address }) {
        await servePrivately(port, address);
        await withdrawFromTailscale(targets, [port, ...lanePorts]);
        const tunnel = { kind: "tailscale" } as const;
        return {
          publicUrl: originAt(port),
          trustedProxies: LOOPBACK,
          tunnel,
          previews: laneAt(origins, funnel),
        };
      },
      async exposeLane(lane) {
        for (const each of lanePorts)
          await (funnel ? servePort(each, lane, true) : servePrivately(each, lane));
      },
    };
  },
};

function isOurs({ target }: ServedPort, { relay, lane }: Targets): boolean {
  return target === relay || target === lane;
}

/** Prefers the port that already serves the relay, because an installed app is tied to its address. */
function relayPort(given: string | undefined, served: ServedPort[], targets: Targets): number {
  const present = served.find(({ target }) => target === targets.relay)?.port;
  const free = RELAY_PORTS.find((port) => !served.some((each) => each.port === port));
  const port = Number(given ?? present ?? free);
  if (Number.isInteger(port) && port > 0 && port <= 65535) return port;
  throw new Refusal(
    "invalid_input",
    "Give --https-port a port for Tailscale to serve the app on, such as 443.",
  );
}

/** Serves a port to the tailnet only. If Funnel still exposes it to the internet, closes it and throws. */
async function servePrivately(port: number, target: string): Promise<void> {
  await servePort(port, target, false);
  const now = (await servedPorts()).find((each) => each.port === port);
  if (now?.target !== target) {
    const remedy = "Turn on HTTPS certificates in the tailnet's DNS settings, and run this again.";
    throw new Refusal("conflict", `Tailscale did not begin to serve port ${port}. ${remedy}`);
  }
  if (!now.funnel) return;
  await closePort(port);
  const remedy = `Turn it off with \`tailscale funnel --https=${port} off\`, and run this again.`;
  throw new Refusal(
    "conflict",
    `Funnel keeps port ${port} open to the internet, so Beckon left it. ${remedy}`,
  );
}

/** Closes the ports that lead to the relay or the lane, except those in `kept`. */
export async function withdrawFromTailscale(targets: Targets, kept: number[] = []): Promise<void> {
  for (const served of await servedPorts()) {
    if (isOurs(served, targets) && !kept.includes(served.port)) await closePort(served.port);
  }
}

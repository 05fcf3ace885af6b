import { configSchema } from "../../platform/config/schema.ts";
import { parseInput } from "../../platform/http/input.ts";
import { ask, listIn } from "./questions.ts";
import { askPreviewUrls, askUrl, LOOPBACK, laneAt, type Way } from "./way.ts";

export const proxy: Way = {
  about: "Your own reverse proxy, such as nginx or Caddy",
  flags: ["url", "preview-url", "trusted-proxy"],
  obstacle: async () => undefined,
  async plan(wish) {
    const publicUrl = await askUrl(wish.flags);
    const origins = await askPreviewUrls(wish, publicUrl);
    const trustedProxies = await ask({
      text: "From which addresses does the proxy connect?",
      flag: "--trusted-proxy ADDRESS",
      given: wish.flags["trusted-proxy"]?.join(" "),
      usual: LOOPBACK.join(" "),
      optional: true,
      read: (answer) => parseInput(configSchema.shape.trustedProxies, listIn(answer)),
    });
    return {
      consequences: [
        `The relay answers at ${publicUrl}. Your proxy must pass that, with WebSockets, to ${wish.targets.relay}`,
        ...origins.map((origin) => `Previews answer at ${origin}. Pass that to ${wish.targets.lane}`),
        "Whoever can reach the proxy can reach the sign-in page. docs/setup.md has settings for nginx and Caddy.",
      ],
      prepare: async () => ({ publicUrl, trustedProxies, previews: laneAt(origins) }),
    };
  },
};

export const none: Way = {
  about: "None: this machine only. Takes down what setup has put up",
  flags: [],
  obstacle: async () => undefined,
  plan: async () => ({
    consequences: ["The relay and its previews answer only on this machine. Phones lose their way in."],
    prepare: async () => ({ trustedProxies: [], previews: laneAt([]) }),
  }),
};

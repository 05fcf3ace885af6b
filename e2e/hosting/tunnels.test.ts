import { expect, test } from "bun:test";
import { BECKON } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { consultDoctor, createMachine, TAILNET_NAME } from "./machine.ts";

const APP = `https://${TAILNET_NAME}`;
const QR_CODE = /[█▀▄]{5}/;

test("in a terminal, setup asks, and goes from nothing to a service on the tailnet and a QR code", async () => {
  await using machine = await createMachine();
  let screen = "";
  const setup = Bun.spawn([...BECKON, "setup"], {
    env: machine.env,
    terminal: {
      data(_, bytes) {
        screen += Buffer.from(bytes).toString();
      },
    },
  });
  async function answer(question, typed) {
    await until(() => screen.includes(question), question);
    setup.terminal.write(`${typed}\r`);
  }
  await answer("How should your phone", "");
  await answer("Should previews", "perhaps");
  await answer("Answer yes or no", "y");
  await answer("as a service?", "");
  await until(() => screen.includes("Go ahead?"));
  expect(screen).toContain(`serves the relay at ${APP}, to your tailnet only`);
  expect(machine.state.read("tailscale", {})).toEqual({});
  await answer("Go ahead?", "yes");

  expect(await setup.exited).toBe(0);
  await until(() => screen.includes("home screen"));
  setup.terminal.close();
  expect(screen).toContain(`${APP}/signin#`);
  expect(screen).toMatch(QR_CODE);
  const privately = (target) => ({ target, funnel: false });
  expect(machine.state.read("tailscale", {})).toMatchObject({
    443: privately(machine.address),
    8443: privately(machine.lane),
  });
  expect((await consultDoctor(machine)).found).toMatchObject({
    HTTPS: `ok: ${APP}`,
    Previews: expect.stringContaining(`ok: ${APP}:8443`),
    Service: expect.stringMatching(/^ok/),
  });
});

test("nothing is exposed without a yes, and each refusal names its remedy", async () => {
  await using machine = await createMachine();
  const before = await machine.config();
  const refusal = async (...args) => {
    const { code, stderr } = await machine.run("setup", "--no-service", ...args);
    expect(code).toBe(1);
    return stderr;
  };
  expect(await refusal("--yes")).toContain("Give --via tailscale|cloudflare|quick|proxy|none");
  expect(await refusal("--via", "tailscale")).toContain("Give --yes");
  expect(await refusal("--via", "quick", "--funnel", "--yes")).toContain("--funnel does not go with");
  expect(await refusal("--via", "proxy", "--url", "http://desk.lan", "--yes")).toContain("an HTTPS address");
  machine.state.write("tailscale-backend", "NeedsLogin");
  expect(await refusal("--via", "tailscale", "--yes")).toContain("`tailscale up`");
  expect(machine.state.calls().filter((call) => !call.includes("status"))).toEqual([]);

  machine.state.write("tailscale-backend", "Running");
  machine.state.write("tailscale-denies", true);
  expect(await refusal("--via", "tailscale", "--yes")).toContain("tailscale set --operator");
  expect(await machine.config()).toEqual(before);
});

test("Funnel opens only the lane's ports, what else Tailscale serves is left alone, and all can be taken down", async () => {
  await using machine = await createMachine();
  const blog = { target: "http://127.0.0.1:1", funnel: true };
  machine.state.write("tailscale", { 443: blog, 10000: blog });
  await machine.start();
  const served = () => machine.state.read("tailscale", {});

  const { stdout } = await machine.run("setup", "--via", "tailscale", "--funnel", "--yes");
  expect(stdout).toContain("the whole internet");
  expect(stdout).toContain(`${APP}:4443/signin#`);
  const relay = { target: machine.address, funnel: false };
  expect(served()).toEqual({
    443: blog,
    10000: blog,
    4443: relay,
    8443: { target: machine.lane, funnel: true },
  });
  expect((await machine.status()).lane).toMatchObject({ origins: [`${APP}:8443`], reach: "anyone" });

  machine.state.write("tailscale", { ...served(), 4443: { ...relay, funnel: true } });
  expect((await consultDoctor(machine)).found.HTTPS).toContain("fault: Funnel has opened the relay");
  await machine.run("setup", "--via", "tailscale", "--no-previews", "--yes");
  expect(served()).toEqual({ 443: blog, 10000: blog, 4443: relay });

  await machine.run("setup", "--via", "none", "--yes");
  expect(served()).toEqual({ 443: blog, 10000: blog });
  expect((await machine.status()).publicUrl).toBeUndefined();
});

test("a named tunnel is made once, started again when it dies, and ends with a killed relay", async () => {
  await using machine = await createMachine();
  const relay = await machine.start();
  const flags = ["--via", "cloudflare", "--url", "Beckon.example.net/", "--yes"];
  const first = await machine.run("setup", ...flags, "--previews");
  expect(first.stdout).toContain("https://beckon.example.net/signin#");
  expect(first.stdout).toContain("Checking https://beckon-preview2.example.net");
  const second = await machine.run("setup", ...flags, "--preview-url", "*.example.net");
  expect(first.stdout + second.stdout).not.toContain("will not open");
  expect(machine.state.read("cloudflare-tunnels", [])).toHaveLength(1);
  const [connector, ...others] = machine.connectors();
  expect(others).toEqual([]);
  expect(connector.ingress).toEqual([
    { hostname: "beckon.example.net", service: machine.address },
    { hostname: "*.example.net", service: machine.lane },
    { service: "http_status:404" },
  ]);

  machine.state.write("cloudflare-refuses", true);
  process.kill(connector.pid, "SIGKILL");
  await until(() => relay.output.stderr.includes("exited with 1:"));
  expect((await consultDoctor(machine)).found.HTTPS).toMatch(/^fault: .*Unauthorized.*beckon setup/);
  const { stdout: log } = await machine.run("logs");
  expect(log).toContain("token=[secret]");
  expect(log).not.toContain("eyJh");

  machine.state.write("cloudflare-refuses", false);
  await until(() => machine.connectors().length === 1);
  relay.child.kill("SIGKILL");
  await until(() => machine.connectors().length === 0);
});

test("a quick tunnel warns that its name changes, and each start prints a link at the new one", async () => {
  await using machine = await createMachine();
  const setup = machine.spawn(["setup", "--via", "quick", "--previews", "--no-service", "--yes"]);
  const linkIn = ({ output }) => until(() => /https:\/\/\S+(?=\/signin#)/.exec(output.stdout)?.[0], output);
  const first = await linkIn(setup);
  expect(setup.output.stdout).toContain("orphans the installed app");
  expect((await machine.status()).lane.origins).toEqual([expect.stringContaining(".trycloudflare.com")]);
  await machine.run("stop");
  expect(machine.connectors()).toEqual([]);

  const calls = machine.state.calls();
  await machine.run("stop", "--all");
  expect(machine.state.calls()).toEqual(calls);

  const second = await linkIn(await machine.start());
  expect(second).not.toBe(first);
  expect((await consultDoctor(machine)).found.HTTPS).toContain(`warning: ${second} works, but changes`);
});

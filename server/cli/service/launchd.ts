import { mkdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { readText } from "../../platform/files/text-file.ts";
import { writeAtomically } from "../../platform/files/write-atomically.ts";
import { runProgram, tryProgram } from "../program.ts";
import type { ServiceManager, ServiceSpec } from "./manager.ts";

const DESKTOP_SESSION = "<string>Aqua</string>";
const UNLOAD_TIMEOUT_MS = 25_000;

function plistText(label: string, { command, env, desktop }: ServiceSpec): string {
  const string = (text: string): string => `<string>${Bun.escapeHTML(text)}</string>`;
  const variables = Object.entries(env).map(([name, value]) => `    <key>${name}</key>${string(value)}`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key>
  <array>
${command.map((arg) => `    ${string(arg)}`).join("\n")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
${variables.join("\n")}
  </dict>
  <key>LimitLoadToSessionType</key>${desktop ? DESKTOP_SESSION : string("Background")}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`;
}

export function launchd(name: string): ServiceManager {
  const label = `local.${name}`;
  const file = join(homedir(), "Library", "LaunchAgents", `${label}.plist`);
  const isOnDesktop = (): boolean => readText(file).includes(DESKTOP_SESSION);
  /** The `gui` domain ends at logout, and the `user` domain does not. */
  const domain = (): string => `${isOnDesktop() ? "gui" : "user"}/${process.getuid?.()}`;
  const target = (): string => `${domain()}/${label}`;
  const isLoaded = async (): Promise<boolean> => (await tryProgram(["launchctl", "print", target()])).ok;

  async function launchctl(...args: string[]): Promise<void> {
    const remedy = "Check that it is allowed in System Settings → General → Login Items.";
    await runProgram(["launchctl", ...args], remedy);
  }

  /** `bootout` returns before the job has gone, and until then it cannot be loaded again. */
  async function unload(): Promise<void> {
    if (!(await isLoaded())) return;
    await launchctl("bootout", target());
    const deadline = Date.now() + UNLOAD_TIMEOUT_MS;
    while (Date.now() < deadline && (await isLoaded())) await Bun.sleep(100);
  }

  return {
    file,
    checkAvailable: () => launchctl("version"),
    async install(spec) {
      await unload();
      mkdirSync(dirname(file), { recursive: true });
      writeAtomically(file, plistText(label, spec));
      await launchctl("bootstrap", domain(), file);
    },
    async uninstall() {
      await unload();
      rmSync(file);
    },
    async restart() {
      await unload();
      await launchctl("bootstrap", domain(), file);
    },
    isRunning: async () =>
      /\bstate = running/.test((await tryProgram(["launchctl", "print", target()])).stdout),
    async logoutProblem() {
      if (!isOnDesktop()) return undefined;
      return "The service will end when you log out. `beckon service install` without --desktop keeps it up.";
    },
  };
}

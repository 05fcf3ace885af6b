// A real nginx with TLS in front of a relay, with the settings that docs/setup.md gives.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../rigs/ports.ts";
import { ROOT } from "../rigs/relay.ts";
import { onPath } from "../rigs/system-packages.ts";
import { until } from "../rigs/until.ts";
import { makeCertificate } from "./certificate.ts";

/** Each site is where to pass requests, and a change to the documented settings. */
export async function startNginx(root: string, sites: { target: string; edit?(server: string): string }[]) {
  const folder = join(root, "nginx");
  mkdirSync(folder);
  const { cert } = makeCertificate(folder, ["localhost"]);
  const documented =
    /```nginx\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs", "setup.md"), "utf8"))?.[1] ?? "";
  const [map, server = ""] = documented.split(/^(?=server \{)/m);
  const ports = sites.map(freePort);
  const servers = sites.map(({ target, edit = String }, index) =>
    edit(server)
      .replace("listen 443", `listen 127.0.0.1:${ports[index]}`)
      .replaceAll("/etc/ssl/beckon", folder)
      .replace("http://127.0.0.1:4747", target),
  );
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (use) => `${use}_temp_path ${use};`,
  );
  const settings = `daemon off; master_process off; pid nginx.pid; events {}
    http { access_log off; ${temporary.join(" ")} ${map} ${servers.join("\n")} }`;
  writeFileSync(join(folder, "nginx.conf"), settings);

  const program = onPath("nginx")[0] ?? "nginx";
  const nginx = Bun.spawn([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    env: {},
    stderr: "pipe",
  });
  await until(async () => {
    if (nginx.exitCode !== null) throw new Error(`nginx exited: ${await nginx.stderr.text()}`);
    return Bun.file(join(folder, "nginx.pid")).exists();
  }, "nginx to listen");

  return {
    origins: ports.map((port) => `https://localhost:${port}`),
    cert,
    async [Symbol.asyncDispose]() {
      nginx.kill();
      await nginx.exited;
    },
  };
}

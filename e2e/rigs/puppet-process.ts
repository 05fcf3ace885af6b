// The puppet's process: it passes ACP between its standard streams and the test that pulls the strings.
import { createConnection } from "node:net";
import { createLineSplitter } from "../../shared/text/lines.ts";

const socket = createConnection(Number(process.argv[2]), "127.0.0.1");
socket.write(`${JSON.stringify({ puppet: { pid: process.pid, parent: process.ppid, env: process.env } })}\n`);
process.stdin.pipe(socket);
socket.on("close", () => process.exit(0));

// Not readline, which also splits at U+2028.
const split = createLineSplitter();
for await (const chunk of socket) split(chunk).forEach(handleLine);

function handleLine(line: string): void {
  const { puppet } = JSON.parse(line);
  if (!puppet) process.stdout.write(`${line}\n`);
  else if (puppet.print) process.stdout.write(puppet.print);
  else if (puppet.crash) process.stderr.write(puppet.crash, () => process.exit(3));
  else if (puppet.spawn) {
    // In a session of its own and with no parent left, as a daemonised dev server is.
    const shell = Bun.spawnSync(["sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!"], { detached: true });
    socket.write(`${JSON.stringify({ id: puppet.spawn, result: Number(shell.stdout.toString()) })}\n`);
  }
}

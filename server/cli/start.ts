import { parseArgs } from "node:util";
import { openHome } from "../config/home.ts";
import { VERSION } from "../config/version.ts";
import { startRelay } from "../relay.ts";
import { describeLink, describeStop } from "./print.ts";

export async function run(args: string[]): Promise<void> {
  parseArgs({ args });
  const stopping = Promise.withResolvers<boolean>();
  const relay = await startRelay(openHome(), stopping.resolve);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopping.resolve(false));

  const elsewhere = relay.origin === relay.address ? "" : `, and reached at ${relay.origin}`;
  console.log(`Beckon ${VERSION} is listening on ${relay.address}${elsewhere}`);
  const link = relay.firstLink();
  console.log(link ? `\n${await describeLink(link)}` : "`beckon link` signs in another device.");

  const all = await stopping.promise;
  const working = relay.working();
  await relay.stop(all);
  console.log(describeStop(working, all));
  process.exit(0);
}

import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { Refusal } from "../../shared/http/errors.ts";
import { expandTilde, type Home, openHome } from "../platform/config/home.ts";
import { callRelay } from "./control.ts";
import { plain } from "./print.ts";

export async function run([action, ...args]: string[]): Promise<void> {
  if (action === "create") return create(openHome(), args);
  if (action === "list") return list(openHome());
  if (action === "revoke") return revoke(openHome(), args[0]);
  throw new Refusal(
    "invalid_input",
    "Say `beckon token create`, `beckon token list` or `beckon token revoke ID`.",
  );
}

async function create(home: Home, args: string[]): Promise<void> {
  const text = { type: "string" } as const;
  const {
    role,
    name,
    cwd = ".",
  } = parseArgs({ args, options: { role: text, name: text, cwd: text } }).values;
  if (role !== "owner" && role !== "agent")
    throw new Refusal("invalid_input", "Give --role owner or --role agent.");
  if (!name?.trim())
    throw new Refusal("invalid_input", "Give the token a name with --name, to know it by later.");
  const { token } = await callRelay(home, "POST /api/tokens", {
    body: { role, name, cwd: resolve(expandTilde(cwd)) },
  });
  console.log(token);
}

async function list(home: Home): Promise<void> {
  const { tokens } = await callRelay(home, "GET /api/tokens");
  if (tokens.length === 0) console.log("There are no tokens. `beckon token create` makes one.");
  for (const { id, role, name } of tokens) console.log(`${id}  ${role}  ${plain(name)}`);
}

async function revoke(home: Home, id: string | undefined): Promise<void> {
  const { tokens } = await callRelay(home, "GET /api/tokens");
  const token = tokens.find((each) => each.id === id);
  if (!token) throw new Refusal("not_found", "Give the id of a token, as `beckon token list` shows it.");
  await callRelay(home, "DELETE /api/tokens/:id", { params: { id: token.id } });
  console.log(`Revoked ${plain(token.name)}.`);
}

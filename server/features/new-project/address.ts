// Reads a repository's address as people paste it. No message here repeats the address, which may hold a token.

import { Refusal } from "../../../shared/http/errors.ts";
import { expandTilde } from "../../platform/config/home.ts";

export interface Address {
  /** What git is given. It holds no password or token, and cannot be read as an option or a transport's command. */
  url: string;
  /** What git would call the folder. */
  name: string;
  /** What stood before the `@` of an HTTP address. A user name alone may be a token. */
  login?: { origin: string; user: string; password: string };
}

const SCP_STYLE = /^(\w[\w.+-]*@)?(\w[\w.-]*|\[[\da-f:]+\]):(?![-:]|\/\/)[^\s@]+$/i;
const WITHOUT_SCHEME = /^([^\s/@]+@)?\w[\w-]*(\.[\w-]+)+(:\d+)?\/\S+$/;
/** On these, every page of a repository begins with `/owner/name`. */
const FORGES = /^(www\.)?(github\.com|bitbucket\.org|codeberg\.org)$/;

export function parseAddress(pasted: string): Address {
  const text = pasted
    .trim()
    .replace(/^(\$ +)?git clone +/, "")
    .replace(/^(\$ +)?gh repo clone +(?=[\w-]+\/)/, "https://github.com/")
    .replace(/^["'“‘<`](.*)["'”’>`]$/, "$1");
  if (/\p{Cc}/u.test(text)) throw unreadable();
  if (/^(\/|~\/)/.test(text)) return named(expandTilde(text));
  if (/^\S+:\/\/\S+$/.test(text)) return fromUrl(text.replace(/^git\+/, ""));
  if (SCP_STYLE.test(text)) return named(text);
  if (WITHOUT_SCHEME.test(text)) return fromUrl(`https://${text}`);
  throw unreadable();
}

function fromUrl(text: string): Address {
  const url = URL.parse(text);
  if (!url || !/^(https?|ssh|git|file):$/.test(url.protocol)) throw unreadable();
  // A password with a bare `/`, `?` or `#` makes the user name pass for the host.
  const isSplitWrongly = url.port !== "" && `${url.pathname}${url.search}${url.hash}`.includes("@");
  const [user, password, host] = [decode(url.username), decode(url.password), decode(url.hostname)];
  if (isSplitWrongly || user.startsWith("-") || host.startsWith("-")) throw unreadable();
  Object.assign(url, { password: "", search: "", hash: "" });
  if (!url.protocol.startsWith("http")) return named(url.href, decode(url.pathname));

  const path = FORGES.test(host) ? url.pathname.split("/", 3).join("/") : url.pathname.replace(/\/-\/.*/, "");
  const login = user || password ? { origin: url.origin, user, password } : undefined;
  return { ...named(url.origin + path, decode(path)), login };
}

function named(url: string, path: string = url): Address {
  const name =
    path
      .replace(/\/*(\.git|\.bundle)?\/*$/, "")
      .split(/[/:]/)
      .at(-1) ?? "";
  return { url, name };
}

/** Like git, it leaves a stray `%` as it is. */
function decode(text: string): string {
  const decoded = text.replace(/(%[\da-f]{2})+/gi, (bytes) =>
    Buffer.from(bytes.replaceAll("%", ""), "hex").toString(),
  );
  if (/\p{Cc}/u.test(decoded)) throw unreadable();
  return decoded;
}

function unreadable(): Refusal {
  return new Refusal(
    "invalid_input",
    "That is not a repository's address. Paste only the address, such as " +
      "`https://example.net/team/shop.git`, `git@example.net:team/shop.git` or a folder's whole path.",
  );
}

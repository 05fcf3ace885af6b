import { randomBytes, randomInt } from "node:crypto";

/** Crockford's base 32: no letter that is mistaken for a digit. */
const CODE_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

export function newSecret(bytes: number): string {
  return randomBytes(bytes).toString("base64url");
}

/** A fast hash is enough: the secrets are random, not chosen by people. */
export function hashSecret(secret: string): string {
  return Bun.SHA256.hash(secret, "base64url");
}

/** Forty bits, as in `7KQ2-M9XD`. */
export function newCode(): string {
  const half = (): string =>
    Array.from({ length: 4 }, () => CODE_ALPHABET[randomInt(CODE_ALPHABET.length)]).join("");
  return `${half()}-${half()}`;
}

/** The same text for every way of typing one code. */
export function normalizeCode(typed: string): string {
  return typed
    .normalize("NFKC")
    .toUpperCase()
    .replace(/[^0-9A-Z]/g, "")
    .replaceAll("O", "0")
    .replace(/[IL]/g, "1");
}

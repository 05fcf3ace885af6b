import { nodeCrypto } from "../builtins.ts";

export function newSecret(bytes: number): string {
  return nodeCrypto().randomBytes(bytes).toString("base64url");
}

/** A fast hash is enough: the secrets are random, not chosen by people. */
export function hashSecret(secret: string): string {
  return Bun.SHA256.hash(secret, "base64url");
}

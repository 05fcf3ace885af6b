/** A random UUID. `crypto.randomUUID` is missing on plain HTTP, as at a LAN address. */
export function newId(): string {
  const digits = crypto.getRandomValues(new Uint8Array(36));
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, (_, index: number) =>
    ((digits[index] ?? 0) % 16).toString(16),
  );
}

/** For work that nobody waits on and that the app can do without, such as writing its cache. */
export function inBackground(what: string, work: Promise<unknown> | undefined): void {
  work?.catch((error: unknown) => console.warn(`Beckon could not ${what}.`, error));
}

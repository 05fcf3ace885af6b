/** The name of the slash command that a message begins with. A path such as `/etc/hosts` is none. */
export function commandNameOf(text: string): string | undefined {
  return /^\s*\/([^\s/*]+)(\s|$)/.exec(text)?.[1];
}

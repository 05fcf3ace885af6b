/** The address of the screen for the project that holds this folder. */
export function projectPath(folder: string): string {
  return `/project?folder=${encodeURIComponent(folder)}`;
}

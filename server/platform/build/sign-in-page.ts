// The page that a sign-in link opens. A new device has nothing stored, so each further file would cost it a round trip.
// This page holds the app's script, and before that a short one that sends the link's secret while the rest arrives.

/** The list with which the bundler ends the app's script, for the lazy chunks to import from. */
const EXPORTS = /export\s*\{([^}]*)\};?\s*$/;

export interface InlineScript {
  type?: "importmap" | "module";
  source: string;
}

interface Bundle {
  /** Where the lazy chunks look for the app's script. */
  path: string;
  source: string;
  /** Where `standIn` will be served. */
  standInPath: string;
}

/**
 * Nothing can import from an inline script, and fetching it again would start a second app. So it leaves its exports
 * in a global, and an import map leads the lazy chunks to `standIn`, which exports them from there. They are copies,
 * so the app must not export a variable that it assigns to later.
 */
export function inlineApp({ path, source, standInPath }: Bundle): {
  scripts: InlineScript[];
  standIn: string;
} {
  const found = EXPORTS.exec(source);
  if (!found?.[1]) throw new Error("The app's script does not end in its exports.");
  const pairs = found[1].split(",").map((entry) => entry.trim().split(" as "));
  const locals = pairs.map(([local]) => local);
  const names = pairs.map(([local, exported = local], index) => `_${index} as ${exported}`);
  return {
    scripts: [
      { type: "importmap", source: JSON.stringify({ imports: { [path]: standInPath } }) },
      { type: "module", source: `${source.slice(0, found.index)};self.appExports=[${locals}]` },
    ],
    standIn: `const[${locals.map((_, index) => `_${index}`)}]=self.appExports;export{${names}}`,
  };
}

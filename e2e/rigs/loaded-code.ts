import type { Page } from "@playwright/test";

/** The bytes of each script and style sheet so far, and of the page itself, which holds a style sheet. */
export function loadedCode(page: Page): Promise<{ compressed: number; plain: number }[]> {
  return page.evaluate(() =>
    (performance.getEntries() as PerformanceResourceTiming[])
      .filter(({ entryType, name }) => entryType === "navigation" || /\.(js|css)$/.test(name))
      .map(({ encodedBodySize, decodedBodySize }) => ({
        compressed: encodedBodySize,
        plain: decodedBodySize,
      })),
  );
}

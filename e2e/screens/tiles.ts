import type { Browser } from "@playwright/test";

export interface Tile {
  picture: Buffer;
  caption?: string;
}

interface Layout {
  /** Of one tile, in CSS pixels. */
  width: number;
  columns: number;
  scale?: number;
}

const GAP = 20;

/** Lays screenshots out side by side on a transparent ground, in the format that `path` names. */
export async function saveTiles(
  browser: Browser,
  tiles: Tile[],
  layout: Layout,
  path: string,
): Promise<void> {
  const { width, columns, scale = 1 } = layout;
  const viewport = { width: columns * (width + GAP) - GAP, height: 100 };
  const page = await browser.newPage({ viewport, deviceScaleFactor: scale, isMobile: false });
  const figures = tiles.map(
    ({ picture, caption = "" }) =>
      `<div>${caption}<img src="data:image/png;base64,${picture.toString("base64")}"></div>`,
  );
  await page.setContent(`
    <style>
      body { display: grid; grid-template-columns: repeat(${columns}, ${width}px); gap: ${GAP}px; margin: 0 }
      div { color: #888; font: 14px sans-serif }
      img { display: block; box-sizing: border-box; width: 100%; border: 1px solid #8888; border-radius: 20px }
    </style>
    ${figures.join("")}`);
  await page.screenshot({ path, fullPage: true, omitBackground: true });
  await page.close();
}

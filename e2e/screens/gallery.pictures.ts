// Contact sheets of the whole tour, in `test-results`, for looking over a change to the app:
//
//   bunx --bun playwright test --config e2e/screens/pictures.config.ts gallery --grep narrow
import { DESKTOP } from "../rigs/browser.ts";
import { saveTiles, type Tile } from "./tiles.ts";
import { test } from "./tour.ts";

const VIEWS = [
  { name: "upright", width: 390, columns: 5, rows: 2, use: {} },
  { name: "narrow", width: 320, columns: 6, rows: 3, use: { viewport: { width: 320, height: 568 } } },
  { name: "sideways", width: 480, columns: 4, rows: 7, use: { viewport: { width: 844, height: 390 } } },
  { name: "desktop", width: 640, columns: 3, rows: 4, use: DESKTOP },
];

for (const { name, width, columns, rows, use } of VIEWS) {
  for (const colorScheme of ["light", "dark"] as const) {
    test.describe(() => {
      test.use({ ...use, colorScheme });

      test(`${name} ${colorScheme}`, async ({ browser, phone, tour }) => {
        const tiles: Tile[] = [];
        await tour(async (caption) => {
          tiles.push({ caption, picture: await phone.screenshot({ animations: "disabled" }) });
        });
        for (let number = 1; tiles.length > 0; number++) {
          const path = test.info().outputPath(`${number}.png`);
          await saveTiles(browser, tiles.splice(0, columns * rows), { width, columns }, path);
        }
      });
    });
  }
}

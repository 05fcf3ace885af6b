import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "e2e",
  testMatch: "**/*.e2e.ts",
  fullyParallel: true,
  workers: 3,
  forbidOnly: true,
  timeout: 60_000,
  expect: { timeout: 10_000 },
  reporter: "list",
  use: {
    viewport: { width: 390, height: 844 },
    isMobile: true,
    hasTouch: true,
    // Spinners are drawn in software here, and would take much of a small machine.
    reducedMotion: "reduce",
    // Installing the app's is a quarter of a short test's work. See `testWithServiceWorker` in e2e/rigs/browser.ts.
    serviceWorkers: "block",
    locale: "en-GB",
    actionTimeout: 15_000,
    screenshot: "only-on-failure",
  },
});

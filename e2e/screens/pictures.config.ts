// Runs the scripts that take pictures, which are no part of the tests.
import { defineConfig } from "@playwright/test";
import tests from "../../playwright.config.ts";

export default defineConfig(tests, {
  testDir: ".",
  testMatch: "*.pictures.ts",
  outputDir: "../../test-results",
  timeout: 300_000,
});

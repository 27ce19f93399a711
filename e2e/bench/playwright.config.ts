// `./dev bench scale page` runs this against a console of its own.

import { defineConfig } from "@playwright/test";
import tests from "../playwright.config";

export default defineConfig({
  ...tests,
  testDir: ".",
  testMatch: "page.ts",
  globalSetup: [],
  outputDir: "../test-results",
  timeout: 300_000,
  expect: { timeout: 60_000 },
  // A trace would copy the page after every action.
  use: { ...tests.use, trace: "off", actionTimeout: 60_000 },
});

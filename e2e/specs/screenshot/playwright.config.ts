// `./dev screenshots` runs this on a new demo.

import { defineConfig } from "@playwright/test";
import tests from "../../playwright.config";

export default defineConfig({
  ...tests,
  testDir: ".",
  globalSetup: "../../support/demo.ts",
  outputDir: "../../test-results",
  timeout: 600_000,
  use: { ...tests.use, trace: "off" },
  projects: [
    // First, while the demo is as it began.
    { name: "readme", testMatch: "review.ts", use: { viewport: { width: 1280, height: 800 }, deviceScaleFactor: 2 } },
    { name: "tour", testMatch: ["pages.ts", "changes.ts", "states.ts"] },
  ],
});

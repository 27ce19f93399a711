// Takes the README's screenshot from a new demo. After `./dev demo` has built it once:
//   ./dev exec npm --prefix e2e test -- --config specs/screenshot

import { defineConfig } from "@playwright/test";
import tests from "../../playwright.config";

export default defineConfig({
  ...tests,
  testDir: ".",
  testMatch: "review.ts",
  globalSetup: "../../support/demo.ts",
  outputDir: "../../test-results",
  use: { ...tests.use, viewport: { width: 1280, height: 800 }, deviceScaleFactor: 2 },
});

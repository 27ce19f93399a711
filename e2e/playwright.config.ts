import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

/** `./dev` sets CHROMIUM to the browser that it found. */
const chromium =
  process.env.CHROMIUM ||
  process.env.PATH?.split(delimiter)
    .map((dir) => join(dir, "chromium"))
    .find(existsSync);

export default defineConfig({
  testDir: "specs",
  globalSetup: "./support/demo.ts",
  // All tests share one cluster, and cancel-all acts on the whole of it.
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  timeout: 90_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    locale: "en-US",
    timezoneId: "UTC",
    actionTimeout: 15_000,
    screenshot: "only-on-failure",
    // Recording one takes much of the browser's time, and CI keeps no files.
    trace: process.env.CI ? "off" : "retain-on-failure",
    launchOptions: {
      executablePath: chromium,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    },
  },
});

import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect } from "../../support";

const FOLDER = join(import.meta.dirname, "../../../target/screenshots");

/** Once nothing is loading. */
export async function shoot(page: Page, name: string) {
  await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  await shootNow(page, name);
}

/** Saves the page at both widths and in both themes, and leaves it wide and light. */
export async function shootNow(page: Page, name: string) {
  const isCovered = await page.getByRole("dialog").isVisible();
  for (const [width, least] of [[390, 844], [1440, 900]] as const) {
    await page.setViewportSize({ width, height: least });
    // A window as tall as the page puts what sticks to its foot where it belongs.
    const needed = isCovered ? least : await page.evaluate(() => document.documentElement.scrollHeight);
    await page.setViewportSize({ width, height: Math.min(needed, 3 * least) });
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(FOLDER, `${name}.${width}.${colorScheme}.png`), caret: "initial" });
    }
  }
}

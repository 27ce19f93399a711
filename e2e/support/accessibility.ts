import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";

type Look = readonly ["light" | "dark", number];
const [DARK_WIDE, LIGHT_NARROW, LIGHT_WIDE]: [Look, Look, Look] = [["dark", 1440], ["light", 390], ["light", 1440]];

/** Fails on axe's serious and critical findings in the page as it is now. */
export async function checkAccessibility(page: Page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const findings = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id} at ${node.target.join(" ")}: ${node.failureSummary}`),
    );
  expect(findings, `accessibility of ${page.url()}`).toEqual([]);
}

/** Checks the page as it is now in both themes, and that it fits a phone. */
export async function checkEveryLook(page: Page, looks = [DARK_WIDE, LIGHT_NARROW, LIGHT_WIDE]) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  for (const [colorScheme, width] of looks) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await checkAccessibility(page);
    const needed = await page.evaluate(() => document.documentElement.scrollWidth);
    expect(needed, `the width of ${page.url()}`).toBeLessThanOrEqual(width);
  }
}

/** Each theme and each width once. */
export const checkTwoLooks = (page: Page) => checkEveryLook(page, [LIGHT_NARROW, DARK_WIDE]);

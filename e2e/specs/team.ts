// A console that a team hosts on the demo's Kafka, and a browser for each of its people.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import type { BrowserContext, Page } from "@playwright/test";
import { demo, expect } from "../support";
import { button, field } from "./helpers";
import { type Console, WEIR, test as base } from "./serve";

const NAMES = ["viewer", "operator", "approver", "admin", "billing", "newcomer"] as const;
type Name = (typeof NAMES)[number];

export const PASSWORD = randomBytes(12).toString("hex");
let hash: string | undefined;

/** A `weir.toml` in which `newcomer` has no role. `more` continues the table of its one cluster. */
export function teamConfig(more = "") {
  hash ??= execFileSync(WEIR, ["hash-password"], { input: PASSWORD, encoding: "utf8" }).trim();
  const users = NAMES.map((name) => `[[sign_in.user]]\nname = "${name}"\npassword_hash = "${hash}"`);
  return `
${users.join("\n")}

[roles.viewer]
users = ["viewer"]
[roles.operator]
users = ["operator", "approver"]
[roles.admin]
users = ["admin"]
[roles.billing]
users = ["billing"]
rights = ["reset-offsets", "delete-records"]
topics = ["payments*"]
groups = ["billing"]

[[cluster]]
name = "default"
bootstrap_server = "${demo().bootstrap}"
environment = "production"
colour = "red"
approval = true
${more}`;
}

interface Team extends Console {
  /** A browser of this person's own, signed in, whose addresses start at the console. */
  as(name: Name): Promise<Page>;
}

export const test = base.extend<{ team: (more?: string) => Promise<Team> }>({
  team: async ({ serve, browser, guard }, use) => {
    const contexts: BrowserContext[] = [];
    await use(async (more) => {
      const console = await serve({ config: teamConfig(more) });
      const as = async (name: Name) => {
        const context = await browser.newContext({ baseURL: console.origin });
        contexts.push(context);
        await guard.alsoWatch(context);
        await expect(await context.request.post("/api/v1/sign-in", { data: { name, password: PASSWORD } })).toBeOK();
        return context.newPage();
      };
      return { ...console, as };
    });
    await Promise.all(contexts.map((context) => context.close()));
  },
});

export async function signIn(page: Page, name: Name, password = PASSWORD) {
  await field(page, "Name").fill(name);
  await page.getByLabel("Password").fill(password);
  await button(page, "Sign in").click();
}

export const openOwnMenu = (page: Page) => page.getByRole("button", { name: "Signed in as" }).click();

export const menuEntry = (page: Page, name: string | RegExp) =>
  page.getByRole("navigation", { name: "Main" }).getByRole("link", { name });

export const approval = (page: Page) => page.getByRole("region", { name: "Approval", exact: true });

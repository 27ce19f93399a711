import type { Page } from "@playwright/test";
import { demo, expect } from "../support";
import { CLIENT, startProvider } from "../support/provider";
import { CLUSTER, button, field, heading } from "./helpers";
import { startNginx } from "./nginx";
import { freeAddress, test } from "./serve";
import { openOwnMenu } from "./team";

const config = (base: string, issuer: string) => `
[server]
public_url = "${base}"

[[cluster]]
name = "default"
bootstrap_server = "${demo().bootstrap}"

[sign_in.oidc]
issuer = "${issuer}"
client_id = "${CLIENT.id}"
client_secret = "${CLIENT.secret}"
label = "Company account"
scopes = ["email", "groups"]

[roles.operator]
user_groups = ["platform"]`;

/** The provider forgets who was signed in, so that it asks again. */
async function signIn(page: Page, account: string, answer: "Continue" | "Deny" = "Continue") {
  await page.context().clearCookies({ domain: "localhost" });
  await page.getByRole("link", { name: "Sign in with Company account" }).click();
  await field(page, "Account").fill(account);
  await button(page, answer).click();
}

test("people sign in at an OIDC provider, whose groups give their roles", async ({ page, serve, guard }) => {
  const address = await freeAddress();
  const base = `http://${address}/tools/kafka`;
  const provider = await startProvider(`${base}/api/v1/sign-in/oidc/callback`);
  const { origin } = await serve({ config: config(base, provider.issuer) });
  const stopNginx = await startNginx(address, `${origin}/`);
  const session = () => page.request.get(`${base}/api/v1/session`);
  guard.expectFailedRequest(/\/session$/, 401);
  try {
    await test.step("a deep link survives the sign-in", async () => {
      const link = `${base}${CLUSTER}/topics?search=a%26b#find=c%26d`;
      await page.goto(link);
      await expect(page.getByLabel("Password")).toHaveCount(0);
      await signIn(page, "operator");
      await expect(heading(page)).toHaveText("Topics");
      await expect(page).toHaveURL(link);
      const access = { grants: [{ role: "operator" }] };
      expect(await (await session()).json()).toMatchObject({ actor: "operator@example.com", via: "oidc", access });
      expect(await page.evaluate(() => document.cookie)).toBe("");
    });

    await test.step("signing out ends the session, and not only its cookie", async () => {
      const cookies = await page.context().cookies(`${base}/`);
      expect(cookies.map(({ name, path }) => [name, path])).toEqual([["weir-session", "/tools/kafka/"]]);
      await openOwnMenu(page);
      await page.getByRole("button", { name: "Sign out" }).click();
      await expect(heading(page)).toHaveText("Sign in");
      await page.context().addCookies(cookies);
      expect((await session()).status()).toBe(401);
    });

    await test.step("a denial and an unverified address lead back to the sign-in", async () => {
      for (const [answer, said] of [["Deny", "was cancelled"], ["Continue", "cannot use this account"]] as const) {
        await signIn(page, "unverified", answer);
        await expect(page.getByRole("alert")).toContainText(said);
        expect((await session()).status()).toBe(401);
      }
    });

    await test.step("other groups give no role", async () => {
      await signIn(page, "newcomer");
      await expect(heading(page)).toHaveText("You have no role yet");
      expect(await (await session()).json()).toMatchObject({ clusters: [] });
    });
  } finally {
    await page.goto("about:blank");
    await Promise.all([stopNginx(), provider.stop()]);
  }
});

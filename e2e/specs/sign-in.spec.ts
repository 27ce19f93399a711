import { checkTwoLooks, expect } from "../support";
import { CLUSTER, button, expectColumn, field, form, heading, link, review, unique } from "./helpers";
import { startNginx } from "./nginx";
import { freeAddress } from "./serve";
import { menuEntry, openOwnMenu, signIn, teamConfig, test } from "./team";

test("a session that ends leads to the sign-in, and back to the form as it was", async ({ page, team, guard }) => {
  const { origin } = await team();
  guard.expectFailedRequest(/\/api\/v1\//, 401);
  await page.goto(`${origin}/?sign-in-error=expired`);
  await expect(page.getByRole("alert")).toContainText("The sign-in took too long");
  await checkTwoLooks(page);
  await signIn(page, "newcomer");
  await expect(heading(page)).toHaveText("You have no role yet");
  await button(page, "Sign out").click();

  await signIn(page, "operator", "not the password");
  await expect(page.getByRole("alert")).toContainText("Not signed in");
  await signIn(page, "operator");
  await menuEntry(page, "Delete records").click();
  await field(page, "Topics").fill("shipments");
  await page.context().clearCookies();
  await expect(page.getByText("Your session has ended")).toBeVisible();
  await signIn(page, "operator");
  await expect(field(page, "Topics")).toHaveValue("shipments");
});

test("an API token is shown once, acts as its owner, and stops when revoked", async ({ team }) => {
  const console = await team();
  const page = await console.as("viewer");
  await page.goto("/");
  await openOwnMenu(page);
  await page.getByRole("link", { name: "API tokens" }).click();
  await field(page, "Name").fill("lag-report");
  await button(page, "Create token").click();
  const secret = await button(page, "Copy the token").locator("..").innerText();
  await expect(page.getByText(`--console ${console.origin} --cluster default`)).toBeVisible();
  await checkTwoLooks(page);
  const session = () => fetch(`${console.origin}/api/v1/session`, { headers: { Authorization: `Bearer ${secret.trim()}` } });
  expect(await (await session()).json()).toMatchObject({ actor: "viewer", via: "token" });

  await page.reload();
  await expectColumn(page, "API tokens", "Name", ["lag-report"]);
  await expect(page.getByRole("main")).not.toContainText(secret.trim());
  await button(page, "Revoke").click();
  await button(page, "Revoke for good").click();
  await expect(page.getByText("You have no tokens")).toBeVisible();
  expect((await session()).status).toBe(401);
});

for (const prefix of ["kept", "stripped"] as const) {
  test(`behind nginx with the prefix ${prefix}, every step stays under it`, async ({ page, serve, witness, guard }) => {
    const [topic, group, address] = [unique("proxied"), unique("reader"), await freeAddress()];
    await witness.createTopic(topic, { partitions: 1, replicationFactor: 1 });
    await witness.commit(group, topic, [0]);
    const base = `http://${address}/tools/kafka`;
    const { origin } = await serve({ config: teamConfig(`[server]\npublic_url = "${base}"`) });
    const stop = await startNginx(address, prefix === "kept" ? origin : `${origin}/`);
    const strays: string[] = [];
    page.on("request", (request) => request.url().startsWith(base) || strays.push(request.url()));
    guard.expectFailedRequest(/\/tools\/kafka\/api\/v1\/session$/, 401);
    try {
      await page.goto(`${base}${CLUSTER}/groups/${group}?tab=offsets`);
      await signIn(page, "operator");
      await expectColumn(page, "Offsets", "Lag", ["0"]);
      await expect(page).toHaveURL(`${base}${CLUSTER}/groups/${group}?tab=offsets`);
      await witness.produce(topic, 7);
      await expectColumn(page, "Offsets", "Lag", ["7"]);

      await page.goto(base + form("reset-offsets", { group, scope: "all" }));
      await review(page);
      await page.reload();
      await expect(heading(page)).toHaveText(`Reset offsets of ${group}`);
      for (const home of [base, `${base}/`]) {
        await page.goto(home);
        await expect(link(page, "All groups")).toBeVisible();
        await expect(page).toHaveURL(base + CLUSTER);
      }

      await openOwnMenu(page);
      await page.getByRole("button", { name: "Sign out" }).click();
      await expect(heading(page)).toHaveText("Sign in");
      await expect(page).toHaveURL(`${base}/`);
      expect(strays).toEqual([]);
    } finally {
      await page.goto("about:blank");
      await stop();
    }
  });
}

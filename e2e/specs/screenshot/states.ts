// A team's console, and one that is in trouble.

import { expect } from "../../support";
import { CLUSTER, button, field, form, review, table } from "../helpers";
import { approval, test } from "../team";
import { shoot, shootNow } from "./camera";

test("a team", async ({ page, team, guard }) => {
  const console = await team();
  guard.expectFailedRequest(/\/session/, 401);
  await page.goto(console.origin);
  await shoot(page, "team-sign-in");

  const [newcomer, viewer] = [await console.as("newcomer"), await console.as("viewer")];
  await newcomer.goto("/");
  await shoot(newcomer, "team-no-role");
  await viewer.goto(`${CLUSTER}/topics/payments`);
  await shoot(viewer, "team-viewer");

  const [author, admin] = [await console.as("operator"), await console.as("admin")];
  await author.goto(form("reset-offsets", { group: "billing", topics: "payments" }));
  await review(author);
  await field(author, "Reason").fill("Invoices since Monday used the wrong rate");
  await shoot(author, "team-ask");
  await button(author, "Ask for approval").click();
  await expect(approval(author)).toContainText("wrong rate");
  await admin.goto(author.url());
  await shoot(admin, "team-decide");
  for (const name of ["approvals", "audit", "tokens"]) {
    await admin.goto(`/${name}`);
    await shoot(admin, `team-${name}`);
  }
});

test("Kafka cannot be reached", async ({ page, serve, gate }) => {
  const { origin } = await serve({ args: ["--no-auth"], bootstrap: gate.address });
  await page.goto(origin);
  await expect(page.getByRole("alert")).toContainText(gate.address);
  await shootNow(page, "no-kafka");
});

test("the server is slow, and then gone", async ({ page, serve, guard }) => {
  const console = await serve({ args: ["--no-auth", "--read-only"] });
  await page.route(/\/groups\?/, () => undefined);
  await page.goto(`${console.origin}${CLUSTER}/groups`);
  await expect(page.getByRole("heading", { name: "Groups" })).toBeVisible();
  await shootNow(page, "loading");

  await page.getByRole("link", { name: "Topics", exact: true }).click();
  await expect(table(page, "Topics")).toBeVisible();
  guard.expectFailedRequest(/\/api\/v1\//, "network");
  await console.stop();
  await expect(page.getByRole("banner")).toContainText("stale");
  await shoot(page, "no-server");
});

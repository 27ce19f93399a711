import { checkAccessibility, checkTwoLooks, expect } from "../support";
import { CLUSTER, apply, button, expectColumn, form, heading, link, review, table, unique } from "./helpers";
import { menuEntry, openOwnMenu, teamConfig, test } from "./team";

test("a viewer's buttons are disabled with the reason, until a new role enables them", async ({ team, witness }) => {
  const [topic, group] = [unique("viewed"), unique("reader")];
  await witness.createTopic(topic, { partitions: 1, replicationFactor: 1 });
  await witness.produce(topic, 5);
  await witness.commit(group, topic, [5]);
  const console = await team();
  const [viewer, admin] = await Promise.all([console.as("viewer"), console.as("admin")]);
  const expectLacking = async (name: string, right: string) => {
    const barred = viewer.getByRole("button", { name, exact: true }).first();
    await expect(barred).toBeDisabled();
    await expect(barred).toHaveAccessibleDescription(new RegExp(`^Your roles lack the right ${right} on`));
  };

  await admin.goto(form("reset-offsets", { group, scope: "all" }));
  await review(admin);
  await viewer.goto(admin.url());
  await expect(button(viewer, "Ask for approval")).toBeDisabled();
  await expect(viewer.getByText("Your roles lack the right reset-offsets on default.")).toBeVisible();
  await admin.getByText("Apply without approval").click();
  await admin.getByLabel("Reason for not waiting").fill("To have a run to undo");
  await apply(admin, /without approval/);
  await link(viewer, "See the result").click();
  await expectLacking("Undo", "reset-offsets");

  await viewer.goto(`${CLUSTER}/groups/${group}`);
  await expectLacking("Delete group", "delete-groups");
  await link(viewer, topic).click();
  await expectLacking("Delete records", "delete-records");
  await expectLacking("Cancel all moves", "cancel-all");
  await expect(menuEntry(viewer, "Audit trail")).toHaveCount(0);
  await openOwnMenu(viewer);
  await expect(viewer.getByRole("banner")).toContainText(/Role\s*viewer/);
  await checkTwoLooks(viewer);
  await viewer.keyboard.press("Escape");

  await menuEntry(viewer, "Create topic").click();
  await expect(button(viewer, "Review")).toBeDisabled();
  await expect(viewer.getByText("Your roles lack the right create-topics on default.")).toBeVisible();
  console.reconfigure(teamConfig('[roles.makers]\nusers = ["viewer"]\nrights = ["create-topics"]'));
  await expect(button(viewer, "Review")).toBeEnabled();
  await expectLacking("Cancel all moves", "cancel-all");
});

test("someone with a narrow scope sees no other name on any page", async ({ team, guard }) => {
  const console = await team();
  const [page, operator] = await Promise.all([console.as("billing"), console.as("operator")]);
  const hidden = /orders|clickstream|shipments|inventory|analytics|fulfilment|notifications|search-indexer/;
  const expectNoOtherName = async () => {
    await expect(heading(page)).toBeVisible();
    await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
    expect(await page.locator("body").innerHTML(), page.url()).not.toMatch(hidden);
  };
  await operator.goto(form("reset-offsets", { group: "analytics", scope: "all" }));
  await review(operator);
  await operator.getByLabel("Reason").fill("Count the clickstream again");
  await button(operator, "Ask for approval").click();
  await expect(button(operator, "Withdraw")).toBeVisible();

  await page.goto(CLUSTER);
  await expect(page.getByText("Only the topics and groups in the scope of your roles")).toBeVisible();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expectNoOtherName();
  for (const entry of ["Moves", "Activity", "Approvals", "Delete records", "Reset offsets", "Topics"]) {
    await menuEntry(page, new RegExp(`^${entry}`)).click();
    await expect(heading(page)).toHaveText(entry);
    await expectNoOtherName();
  }
  await expectColumn(page, "Topics", "Topic", ["payments", "payments.dead-letter"]);
  await link(page, "payments").click();
  await expect(table(page, "Partitions")).toBeVisible();
  await expectNoOtherName();
  await menuEntry(page, /^Groups/).click();
  await expectColumn(page, "Groups", "Lag", [expect.stringContaining("in your scope")]);
  await expectNoOtherName();
  await link(page, "billing").click();
  await expectColumn(page, "Offsets", "Partition", ["payments-0", "payments-1", "payments-2"]);
  await expectNoOtherName();

  await page.goto(form("reset-offsets", { group: "billing", scope: "all" }));
  await review(page);
  await expect(page.getByText("Left out, being outside the scope of your roles: 6 items.")).toBeVisible();
  await expectNoOtherName();

  guard.expectFailedRequest(/\/plans\//, 404);
  await page.goto(operator.url());
  await expect(page.getByRole("alert")).toContainText("There is no plan");
  expect(await page.locator("body").innerHTML()).not.toMatch(hidden);
});

test("a cluster that is down holds up no other, and the switcher says which", async ({ team, gate }) => {
  const down = `name = "archive"\nbootstrap_server = "${gate.address}"\nenvironment = "cold"\nread_only = true`;
  const page = await (await team(`[[cluster]]\n${down}`)).as("operator");
  const banner = page.getByRole("banner");
  await page.goto(`${CLUSTER}/groups?search=analytics`);
  await expectColumn(page, "Groups", "Group", ["analytics"]);
  await expect(page.getByRole("alert")).toHaveCount(0);

  await banner.getByRole("button", { name: "Switch cluster" }).click();
  await expect(banner.getByRole("link")).toHaveText([/default.*production.*answering/, /archive.*cold.*read-only.*unreachable/]);
  await checkAccessibility(page);
  await banner.getByRole("link", { name: "archive" }).click();
  await expect(page).toHaveURL("/clusters/archive/groups");
  await expect(banner.getByRole("button", { name: "Switch cluster" })).toContainText(/archive.*cold.*read-only/);
  await expect(page.getByRole("alert")).toContainText(gate.address);

  await page.keyboard.press("Control+k");
  await page.keyboard.type("default");
  await expect(page.getByRole("option").first()).toContainText("cluster, production, answering");
  await page.keyboard.press("Enter");
  await expect(table(page, "Groups")).toContainText("analytics");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

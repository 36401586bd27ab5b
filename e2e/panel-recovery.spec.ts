import { append, begin, edit, numbered, put, reply, turn } from "@rejoin/testing";
import { expect, ofType, test } from "./fixtures.ts";

const PAST_EXPIRY_MS = 11 * 60_000;

const panelSubscribes = (network) => ofType(network.fromClient, "subscribe").filter(({ binding }) => binding);
const reads = (network) => network.requests.filter((line) => /GET .*\/(messages|turns)/.test(line));

async function openHistory({ chat, server }) {
  const id = await server.create();
  await server.write(id, ...numbered(70));
  await chat.open(id);
  const panel = await chat.openPanel("Prompt history");
  await expect(panel.getByRole("listitem")).toHaveCount(20);
  return { id, panel };
}

/** Both clocks move on, while the page runs nothing. Gives every token that was issued before. */
async function sleep({ chat, page, server, network }, meanwhile = () => {}) {
  await page.evaluate((ms) => {
    const now = Date.now;
    // Takes effect only once the page is frozen, as a sleep would.
    window.oversleep = () => {
      Date.now = () => now() + ms;
    };
  }, PAST_EXPIRY_MS);
  let tokens;
  await chat.frozen(async (evaluate) => {
    await evaluate("oversleep()");
    await server.advanceClock(PAST_EXPIRY_MS);
    const frames = [...network.fromServer, ...network.fromClient.splice(0)];
    tokens = frames.flatMap((frame) => [frame.resumeGrant, frame.snapshotGrant, frame.binding]).filter(Boolean);
    network.snapshotGrants.length = 0;
    await meanwhile();
  });
  return tokens;
}

for (const socket of ["open", "dead"]) {
  test(`after a sleep past expiry, with the socket ${socket}, scrolling loads the next page`, async ({
    chat,
    page,
    server,
    network,
  }) => {
    const { panel } = await openHistory({ chat, server });
    const row = await panel.getByRole("listitem").first().elementHandle();
    const expired = await sleep({ chat, page, server, network }, () => socket === "dead" && network.stall());

    await panel.locator("footer").scrollIntoViewIfNeeded();
    await expect(panel.getByRole("listitem")).toHaveCount(40);
    await expect(chat.status).toHaveText("Live");
    expect(await row.evaluate((element) => element.isConnected)).toBe(true);
    expect(panelSubscribes(network)).toMatchObject([{ roles: ["user"] }]);
    expect(panelSubscribes(network)[0].resumeGrant).toBeUndefined();
    const sent = JSON.stringify([network.fromClient, network.snapshotGrants]);
    expect([expired.length > 3, expired.filter((token) => sent.includes(token))]).toEqual([true, []]);
  });
}

test("the first live change after such a sleep appears", async ({ chat, page, server, network }) => {
  const { id, panel } = await openHistory({ chat, server });
  await sleep({ chat, page, server, network }, () => server.write(id, put("first", "The first after waking")));
  await expect(panel.getByRole("listitem").first()).toContainText("The first after waking");
  await expect.poll(() => panelSubscribes(network)).toHaveLength(1);
  await server.write(id, put("second", "And the next"));
  await expect(panel.getByRole("listitem").first()).toContainText("And the next");
  expect(ofType(network.fromServer, "error")).toEqual([]);
});

test("two panels recover independently, and the chat's cache is untouched", async ({ chat, page, server, network }) => {
  const { id, panel: history } = await openHistory({ chat, server });
  const usage = await chat.openPanel("Usage");
  await expect(usage.getByText("No turns yet.")).toBeVisible();
  const [historySub, usageSub] = panelSubscribes(network).map(({ sub }) => sub);
  const chatRow = await chat.message("m70").elementHandle();

  /** Breaks one panel's stream, and gives what was read and subscribed to as a result. */
  const breakStream = async (sub, op, shown) => {
    for (const log of [network.requests, network.fromClient, network.snapshotGrants]) log.length = 0;
    network.tamper = (frame) => (frame.sub === sub && frame.type === "changes" ? { ...frame, from: 999 } : frame);
    await server.write(id, op);
    await expect(shown).toBeAttached();
    // Only a panel's reads carry a snapshot grant.
    expect(reads(network)).toHaveLength(network.snapshotGrants.length);
    return ofType(network.fromClient, "subscribe").map(({ roles }) => roles);
  };
  expect(await breakStream(usageSub, turn("t", "running"), usage.getByText("running"))).toEqual([[]]);
  expect(await breakStream(historySub, edit("m69", { text: "Edited" }), history.getByText("Edited"))).toEqual([
    ["user"],
  ]);
  await expect(page.locator("[data-message-id=m69]")).toContainText("Edited");
  expect(await chatRow.evaluate((element) => element.isConnected)).toBe(true);
});

test("a hundred assistant updates cause no read in a prompts-only panel", async ({
  chat,
  server,
  network,
  isProxied,
}) => {
  const { id, panel } = await openHistory({ chat, server });
  const [{ sub }] = panelSubscribes(network);
  network.requests.length = 0;
  await server.write(id, begin("answer"));
  for (let n = 0; n < 100; n++) await server.write(id, n % 2 ? append("answer", "word ") : reply("other", `Edit ${n}`));
  await server.write(id, put("last", "The last prompt"));
  await expect(panel.getByText("The last prompt")).toBeVisible();
  const delivered = ofType(network.fromServer, "changes").flatMap((frame) => (frame.sub === sub ? frame.changes : []));
  // Behind a transaction pooler every list is polled, and the stars are one.
  const caused = reads(network).filter((line) => !(isProxied && line.includes("starred=true")));
  expect([caused, delivered.length, panelSubscribes(network).length]).toEqual([[], 1, 1]);
});

for (const ending of ["removal", "lost access", "disabling"]) {
  test(`${ending} ends a panel for good`, async ({ chat, page, server, network }) => {
    const id = await server.create();
    await server.write(id, ...numbered(30));
    const { user, url } = await server.api("POST", "/invitations", { name: "Guest" });
    const member = `/conversations/${id}/members/${user.id}`;
    await server.api("PUT", member, { access: "read" });
    await page.request.post(`${network.url}/api/v1/session`, {
      data: { code: new URL(url).hash.slice(1), switchUser: true },
    });
    await chat.open(id);
    const panel = await chat.openPanel("Prompt history");
    await expect(panel.getByRole("listitem")).toHaveCount(20);

    if (ending === "disabling") {
      await server.api("PATCH", "/plugins/prompt-history", { enabled: false });
      await expect(page.locator("iframe")).toHaveCount(0);
    } else {
      await server.api("DELETE", ending === "removal" ? `/conversations/${id}` : member);
      await panel.getByText("no longer available").scrollIntoViewIfNeeded();
    }
    await sleep({ chat, page, server, network }, () => network.cut());
    network.requests.length = 0;
    await chat.comeBack();
    await expect.poll(() => network.requests).toContain("GET /api/v1/session");
    await expect(chat.status).toHaveText(ending === "disabling" ? "Live" : "Removed");

    expect([
      panelSubscribes(network),
      network.snapshotGrants,
      network.requests.filter((line) => /bindings/.test(line)),
    ]).toEqual([[], [], []]);
    if (ending === "disabling") await server.api("PATCH", "/plugins/prompt-history", { enabled: true });
    else await expect(panel.getByRole("listitem")).toHaveCount(20);
  });
}

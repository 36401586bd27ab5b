import { append, begin, edit, finish, numbered, reply, turn } from "@rejoin/testing";
import { test as base, expect } from "./fixtures.ts";

/** Runs in the page, and notes every change that adds words to any live region, or adds an alert. */
function listen() {
  window.spoken = [];
  const LIVE = "[aria-live], [role=status], [role=alert], [role=log], output";
  new MutationObserver((mutations) => {
    for (const { type, target, addedNodes } of mutations) {
      const nodes = type === "characterData" ? [target] : [...addedNodes];
      const region = (target instanceof Element ? target : target.parentElement)?.closest(LIVE);
      const alerts = nodes.flatMap((node) =>
        node.matches?.("[role=alert]") ? node : [...(node.querySelectorAll?.("[role=alert]") ?? [])],
      );
      const heard = region && region.ariaLive !== "off" ? nodes : alerts;
      window.spoken.push(...heard.map(({ textContent }) => textContent).filter(Boolean));
    }
  }).observe(document, { subtree: true, childList: true, characterData: true });
}

const test = base.extend({
  async spoken({ page }, use) {
    await page.addInitScript(listen);
    await page.clock.install();
    // With the page's clock moved on first, so that whatever was going to be said has been.
    await use(async () => {
      for (let step = 0; step < 2; step++) {
        await page.evaluate(() => new Promise((rendered) => requestAnimationFrame(() => setTimeout(rendered))));
        await page.clock.runFor(step ? 500 : 3000);
      }
      return page.evaluate(() => window.spoken.splice(0));
    });
  },
});

test("a long answer is busy and silent while it streams, and is announced once", async ({
  chat,
  server,
  model,
  spoken,
}) => {
  await chat.open(await server.create({ agent: "model" }));
  await chat.send("Count");
  const call = (await model.calls.take()).say("## Some **numbers**\n\n");
  const answer = chat.messages.nth(1);
  for (let n = 1; n <= 400; n++) {
    call.say(`${n} `);
    if (n % 10 === 0) await expect(answer).toContainText(` ${n}`);
  }
  await expect(answer).toHaveAttribute("aria-busy", "true");
  expect(await spoken()).toEqual([]);

  call.finish();
  await expect(answer).toHaveAttribute("aria-busy", "false");
  await expect(chat.button("Stop")).toBeHidden();
  expect(await spoken()).toEqual([expect.stringMatching(/^Answer: Some numbers 1 2 3 [\d ]{400,500}… It goes on.$/)]);
});

test("a turn that is stopped or fails is announced, and one that is withdrawn is not", async ({
  chat,
  server,
  model,
  spoken,
}) => {
  await chat.open(await server.create({ agent: "model" }));
  await chat.send("First");
  (await model.calls.take()).say("Half");
  await chat.send("Second");
  await chat.button("Withdraw").click();
  await expect(chat.queue).toBeHidden();
  expect(await spoken()).toEqual([]);
  await chat.button("Stop").click();
  await expect(chat.button("Continue")).toBeVisible();
  expect(await spoken()).toEqual(["The answer was stopped."]);
  await chat.button("Continue").click();
  (await model.calls.take()).refuse(401, "Bad key");
  await expect(chat.transcript).toContainText("The model answered 401");
  expect(await spoken()).toEqual([expect.stringMatching(/^The answer failed. The model answered 401/)]);
});

test("an agent's steps are silent, but for a permission that waits", async ({ chat, server, spoken }) => {
  const id = await server.create();
  const asking = (state) => ({ turnId: "t", kind: "permission", data: { title: "git push", options: [], state } });
  await chat.open(id);
  await server.write(
    id,
    turn("t", "running"),
    reply("a", "Let me look.", { turnId: "t" }),
    reply("p", "", asking("waiting")),
  );
  await expect(chat.message("p")).toBeVisible();
  expect(await spoken()).toEqual(["Permission needed: git push"]);
  await server.write(id, reply("b", "Meanwhile.", { turnId: "t" }));
  await expect(chat.message("b")).toBeVisible();
  expect(await spoken()).toEqual([]);
  await server.write(id, edit("p", asking("answered")), reply("c", "Pushed.", { turnId: "t" }), turn("t", "completed"));
  await expect(chat.message("c")).toBeVisible();
  expect(await spoken()).toEqual(["Answer: Pushed."]);
});

test("history is silent as it is loaded, paged in and edited", async ({ chat, server, spoken }) => {
  const id = await server.create();
  const history = numbered(90).map(({ message }) => reply(message.id, message.text));
  await server.write(id, turn("old", "failed"), ...history);
  await chat.open(id);
  await server.write(id, edit("m5", { text: "Edited" }), edit("m90", { text: "Edited too" }));
  await expect(chat.message("m90")).toContainText("Edited too");
  await chat.scrollUpTo("m5");
  expect(await spoken()).toEqual([]);

  await chat.button("Jump to the latest").click();
  await server.write(id, begin("new"), append("new", "With no turn."), finish("new"));
  await expect(chat.message("new")).toHaveAttribute("aria-busy", "false");
  expect(await spoken()).toEqual(["Answer: With no turn."]);
});

test("a link that flaps is silent, and an outage is told once at each end", async ({ chat, page, server, spoken }) => {
  await chat.open(await server.create());
  // So that a flap lasts as long as the test says, however slow the machine.
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 5000);
  for (let flap = 0; flap < 4; flap++) {
    await chat.goOffline();
    await page.clock.runFor(200);
    await chat.comeBack();
    await expect(chat.status).toHaveText("Live");
  }
  await page.clock.resume();
  expect(await spoken()).toEqual([]);
  await chat.goOffline();
  expect(await spoken()).toEqual([expect.stringMatching(/^Offline/)]);
  expect(await spoken()).toEqual([]);
  await chat.comeBack();
  await expect(chat.status).toHaveText("Live");
  expect(await spoken()).toEqual(["Back online."]);
});

import { test } from "./changes.ts";
import { offerControls } from "./controls.ts";
import { expect } from "./fixtures.ts";
import { installPanel } from "./panels.ts";

test("panels get a coding turn's model, cost, cached tokens, changed files and attachments", async ({
  chat,
  server,
  agent,
  project,
}) => {
  offerControls(agent);
  await fetch(`${server.url}/api/v1/conversations/${project.id}/attachments/notes?name=notes.txt`, {
    method: "PUT",
    headers: { Authorization: `Bearer ${server.token}`, "Content-Type": "text/plain" },
    body: "Two loaves",
  });
  await server.api("POST", `/conversations/${project.id}/prompts`, { id: "p", text: "Go", attachments: ["notes"] });
  const prompt = await agent.prompts.take();
  project.write({ "a.ts": "one\ntwo\n" });
  prompt.update({ sessionUpdate: "usage_update", used: 1, size: 10, cost: { amount: 0.25, currency: "USD" } }).finish();
  await installPanel(
    server,
    "Facts",
    `import { changedFiles, messages, turns } from "@rejoin/plugin-sdk";
     const first = (feed, isReady) => new Promise((resolve) => feed.subscribe(({ items }) => items.some(isReady) && resolve(items.find(isReady))));
     const [turn, prompt] = await Promise.all([first(turns(), ({ changes }) => changes?.totals), first(messages({ roles: ["user"] }), Boolean)]);
     const facts = { turn, prompt, files: await changedFiles(turn.id) };
     document.body.append(Object.assign(document.createElement("output"), { textContent: JSON.stringify(facts) }));`,
  );
  await chat.open(project.id);
  expect(JSON.parse(await (await chat.openPanel("Facts")).locator("output").textContent())).toMatchObject({
    turn: {
      model: "small",
      cost: { amount: 0.25, currency: "USD" },
      changes: { totals: { files: 1, added: 2, removed: 0 } },
    },
    prompt: { data: { attachments: [{ id: "notes", name: "notes.txt", mediaType: "text/plain", size: 10 }] } },
    files: [{ path: "a.ts", added: 2, removed: 0 }],
  });

  // The mock agent reads 5 new tokens and 6 cached ones, and writes 7.
  const totals = (await chat.openPanel("Usage")).getByLabel("Totals").locator("div");
  await expect(totals).toContainText(["Input tokens5", "Cached input tokens6", "Output tokens7", "0.25 USD"]);
});

import { realpathSync } from "node:fs";
import { append, begin, MockAgent, numbered, reply } from "@rejoin/testing";
import { expect, test } from "../fixtures.ts";

test("each permission that follows an Allow comes into view", async ({ chat, server }) => {
  const mock = await MockAgent.start();
  await server.api("PUT", "/coding-agents/asker", { label: "Asker", command: mock.command });
  await chat.open(await server.create({ agent: "asker", workspace: realpathSync(server.home) }));
  await chat.send("Tidy up");
  const prompt = await mock.prompts.take();
  for (const step of [1, 2, 3, 4, 5, 6]) {
    const toolCallId = `call-${step}`;
    const content = [{ type: "diff", path: "/app/a.ts", oldText: "1", newText: "2\n".repeat(step * 3) }];
    const outcome = prompt.ask({ toolCallId, title: `Step ${step}`, content });
    await expect(chat.button("Allow")).toBeAttached();
    await chat.settled();
    await expect(chat.button("Allow")).toBeInViewport({ ratio: 1 });
    await chat.button("Allow").click();
    await outcome;
    await expect(chat.button("Allow")).toHaveCount(0);
    prompt.update({ sessionUpdate: "tool_call_update", toolCallId, status: "completed" });
    await chat.settled();
    prompt.say(`${"A line.\n\n".repeat(4)}Done with ${step}.`);
    await expect(chat.transcript).toContainText(`Done with ${step}.`);
    await chat.settled();
  }
  prompt.finish();
  await expect(chat.button("Stop")).toBeHidden();
  mock.close();
});

test("a page that sleeps just as messages arrive is still following when it wakes", async ({ chat, server }) => {
  const id = await server.create();
  await server.write(id, ...numbered(30));
  await chat.open(id);
  await chat.settled();
  const tall = (name) => reply(name, "A line.\n\n".repeat(30));

  // The sleep falls between drawing the rows and the next frame.
  await chat.transcript.evaluate((transcript) => {
    const now = performance.now.bind(performance);
    new MutationObserver(() => {
      if (transcript.querySelector("[data-message-id=first]")) performance.now = () => now() + 8000;
    }).observe(transcript, { childList: true, subtree: true });
  });
  await server.write(id, tall("first"), tall("second"));
  await expect(chat.message("second")).toBeAttached();
  await chat.settled();

  await server.write(id, tall("third"), reply("last", "The end"));
  await expect(chat.message("last")).toBeInViewport();
  await chat.scrollBy(-300);
  const top = await chat.topOf("third");
  await server.write(id, tall("unseen"));
  await expect(chat.message("unseen")).toBeAttached();
  expect(await chat.topOf("third")).toBe(top);
});

test("a small scroll up is not undone, End follows again, and the jump buttons pass the wheel on", async ({
  chat,
  page,
  server,
}) => {
  const id = await server.create();
  await server.write(id, ...numbered(30), begin("answer"), append("answer", "A line."));
  await chat.open(id);
  const distance = async () => {
    await chat.settled();
    return chat.transcript.evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight);
  };
  const say = async (word) => {
    await server.write(id, append("answer", `\n\n${word}`));
    await expect(chat.message("answer")).toContainText(word);
  };
  await chat.settled();
  await chat.scrollBy(-20);
  const top = await chat.topOf("answer");
  await say("One");
  expect(await chat.topOf("answer")).toBe(top);

  await chat.transcript.press("End");
  await say("Two");
  await expect.poll(distance).toBeLessThan(2);

  await chat.scrollBy(-200);
  await chat.button("Jump to the latest").hover();
  await page.mouse.wheel(0, -200);
  await expect.poll(distance).toBeGreaterThan(300);
});

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { Inbox, makePng, runSql } from "@rejoin/testing";
import { expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";
import { contents, startModel } from "./model-rig.ts";

const DAY_MS = 24 * 60 * 60_000;
let count = 0;

/** Each file is `[name, mediaType, bytes]`. */
async function send({ store, queue }, access, text, files, fields = {}) {
  const attachments = [];
  for (const [name, mediaType, bytes] of files) {
    attachments.push(await store.attachments.add(access, { id: `a${++count}`, name, mediaType }, Buffer.from(bytes)));
  }
  return { attachments, ...(await queue.prompt(access, { id: `p${++count}`, text, attachments, ...fields })) };
}

async function startChat(promptCapabilities) {
  const rig = await startCoding();
  rig.agent.capabilities = { loadSession: true, promptCapabilities };
  const chat = await rig.create();
  await rig.hosts.sessions.adopt(await chat.conversation());
  return { ...rig, chat, send: (...given) => send(rig, chat.access, ...given) };
}

test("a coding agent gets images and short texts in the prompt, and the rest as files that go with the conversation", async () => {
  const { agent, chat, send, store, workspace } = await startChat({ image: true, embeddedContext: true });
  const [png, wide] = [makePng(600, 600), makePng(8001, 1)];
  await send("", [
    ["mislabelled.jpg", "image/jpeg", png],
    ["notes.txt", "text/plain", "héron"],
    ["../../$(a) b\n.pdf", "application/pdf", "%PDF"],
    ["wide.png", "image/png", wide],
    ["..", "image/png", "no image"],
  ]);
  const prompt = await agent.prompts.take();
  const [image, text, ...links] = prompt.blocks;
  expect(image).toEqual({ type: "image", mimeType: "image/png", data: png.toString("base64") });
  expect(text).toMatchObject({ type: "resource", resource: { text: "héron" } });
  const paths = links.map(({ uri }) => fileURLToPath(uri));
  expect(paths.map((path) => basename(path))).toEqual(["_.._.._a_b_.pdf", "wide.png", "_.."]);
  expect(readFileSync(paths[1])).toEqual(wide);
  expect(readdirSync(workspace)).toEqual([]);
  prompt.say("Seen").finish();
  await chat.until("completed");

  await store.deleteConversation(chat.access);
  await expect.poll(() => paths.filter(existsSync)).toEqual([]);
});

test("an agent that takes no images gets a file, which goes if the conversation is deleted while its host is away", async () => {
  const { agent, chat, send, store, wire, host } = await startChat({});
  await send("Look", [["a.png", "image/png", makePng()]]);
  const prompt = await agent.prompts.take();
  expect(prompt.blocks.map(({ type }) => type)).toEqual(["text", "resource_link"]);
  prompt.say("Seen").finish();
  await chat.until("completed");

  wire.cut();
  await expect.poll(() => host.uplink.orders).toBeNull();
  await store.deleteConversation(chat.access);
  const path = fileURLToPath(prompt.blocks[1].uri);
  expect(existsSync(path)).toBe(true);
  await wire.mend();
  await expect.poll(() => existsSync(path)).toBe(false);
});

test("a steer's image is fetched through an outage, and goes into the running turn", async () => {
  const { agent, chat, send, wire } = await startChat({ image: true });
  const steered = new Inbox();
  agent.onSteer = (text) => {
    steered.push(text);
    return "injected";
  };
  const prompt = await chat.prompt("Go");
  const png = makePng(600, 600);
  // The link breaks on the reply that carries the last part.
  const ending = png.toString("base64").slice(-40);
  wire.loses = ({ result }) => typeof result === "string" && result.endsWith(ending);
  await send("And this", [["a.png", "image/png", png]], { steer: true });
  await expect.poll(() => wire.server).toBeNull();
  wire.loses = () => false;
  await wire.mend();
  expect(await steered.take()).toBe("And this");
  prompt.say("Seen").finish();
  await expect.poll(async () => (await chat.turns()).map(({ status }) => status)).toEqual(["completed", "completed"]);
});

test("a model is sent images and texts, and earlier ones too until it refuses them", async () => {
  const rig = await startModel();
  const { model, access, prompt, untilTurns, untilSaid } = rig;
  const png = makePng();
  await send(rig, access, "Look", [
    ["a.png", "image/png", png],
    ["b.txt", "text/plain", "heron"],
  ]);
  const text = '<attachment name="b.txt">\nheron\n</attachment>\n\nLook';
  const sent = [
    { type: "image_url", image_url: { url: `data:image/png;base64,${png.toString("base64")}` } },
    { type: "text", text },
  ];
  const first = await model.calls.take();
  expect(contents(first)).toEqual([sent]);
  first.say("Seen").finish();

  await prompt("Again");
  const second = await model.calls.take();
  expect(contents(second)).toEqual([sent, "Seen", "Again"]);
  second.refuse(400, "This model does not support image input.");
  const third = await model.calls.take();
  expect(contents(third)[0]).toBe(`[The attachment "a.png" is not included any more.]\n\n${text}`);
  third.say("Blind").finish();
  await untilTurns("completed", "completed");
  await untilSaid("The model refused this conversation's earlier images, so it answers without them.");

  await send(rig, access, "", [["bad.png", "image/png", "no image"]]);
  await untilTurns("completed", "completed", "failed");
  expect((await rig.turns()).at(-1).error).toContain('cannot read "bad.png"');
});

test("an upload that no prompt names goes after a week, and so does a withdrawn prompt's", async () => {
  const rig = await startModel();
  const { store, queue, model, access, databaseUrl } = rig;
  const file = (name) => [[name, "text/plain", name]];
  await send(rig, access, "", file("sent"));
  await model.calls.take();
  const queued = await send(rig, access, "", file("queued"));
  await store.attachments.add(access, { id: "unused", name: "unused", mediaType: "text/plain" }, Buffer.from("unused"));
  const keptAfter = async (days) => {
    await runSql(databaseUrl, `update attachments set expires_at = expires_at - interval '${days * DAY_MS} ms'`);
    await store.attachments.sweep();
    const rows = await runSql(databaseUrl, "select encode(bytes, 'escape') as text from content_parts order by 1");
    return rows.map(({ text }) => text);
  };
  expect(await keptAfter(6)).toEqual(["queued", "sent", "unused"]);
  expect(await keptAfter(2)).toEqual(["queued", "sent"]);
  await queue.withdraw(access, queued.turnId);
  expect(await keptAfter(8)).toEqual(["sent"]);
});

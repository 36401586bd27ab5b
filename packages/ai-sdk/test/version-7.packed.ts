// What AI SDK 7 adds. The workspace has version 6, so `packed.config.ts` runs this in an app that has 7.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newId, startRejoin, testRoundTrip } from "./chats.ts";
import { AFTER_APPROVALS, call, EVERY_KIND, FILE, reply, step, text } from "./chunks.ts";

const rejoin = startRejoin();

const RESET = { type: "reset-step" };
const METADATA = { providerMetadata: { p: { id: 1 } } };
const CITATION = {
  source: { type: "source", sourceType: "url", id: "s", url: "https://example.com" },
  citedText: "It",
};
const RUNNING = { type: "tool-result", toolCallId: "slow", toolName: "look", output: { type: "text", value: "Begun" } };

const decided = (id, approved) => [
  call(id),
  { type: "tool-approval-request", toolCallId: id, approvalId: id, reason: "Asked", isAutomatic: true, signature: "s" },
  { type: "tool-approval-response", approvalId: id, approved, reason: "By policy" },
];

const NEW_KINDS = [
  { type: "start", messageId: "a1" },
  ...step(
    { type: "custom", kind: "p.compaction", ...METADATA },
    { type: "reasoning-file", mediaType: "image/png", url: "data:image/png;base64,AAAA", ...METADATA },
    text("0", "Cited").with(-1, { type: "text-end", id: "0", citations: [CITATION] }),
    decided("yes", true),
    { type: "tool-output-available", toolCallId: "yes", output: "done" },
    decided("no", false),
    { type: "tool-output-denied", toolCallId: "no" },
    call("fails"),
    { type: "tool-output-error", toolCallId: "fails", errorText: "No luck" },
  ),
  { type: "steering-message", id: "u2", parts: [{ type: "text", text: "Not so" }, FILE] },
  { type: "start-step" },
  call("slow"),
  { type: "finish-step", runningToolResults: [RUNNING] },
  { type: "start-step" },
  ...text("0", "A first", " try").slice(0, -1),
  { type: "tool-input-start", toolCallId: "dropped", toolName: "look" },
  RESET,
  { type: "reasoning-start", id: "0" },
  RESET,
  ...text("0", "Again"),
  { type: "tool-output-available", toolCallId: "slow", output: "late" },
  { type: "finish-step", lateToolCallIds: ["slow"] },
  ...step(decided("page", true)),
  { type: "finish", finishReason: "tool-calls" },
];

testRoundTrip(rejoin, [
  [(chat) => chat.sendMessage({ id: "u1", parts: [{ type: "text", text: "Hi" }] }), NEW_KINDS],
  [
    async (chat) => {
      await chat.addToolOutput({ toolCallId: "page", output: "from the page" });
      await chat.sendMessage();
    },
    reply(undefined, step(text("0", "Wrong"), RESET, text("0", "Right"))).with(-1, {
      type: "finish",
      finishReason: "interrupted",
    }),
  ],
]);

test("the stories have every kind of chunk that the AI SDK has", () => {
  const file = join(process.env.REJOIN_TEST_APP, "node_modules/ai/src/ui-message-stream/ui-message-chunks.ts");
  const kinds = [...readFileSync(file, "utf8").matchAll(/^ {8}type: z\.literal\('(.+)'\)/gm)].map(([, kind]) => kind);
  const told = new Set([...EVERY_KIND, ...AFTER_APPROVALS, ...NEW_KINDS].map(({ type }) => type));
  // These end a turn, or are the same as `finish` to the message.
  expect(kinds.filter((kind) => !told.has(kind)).sort()).toEqual(["abort", "error", "message-metadata"]);
});

test("a step that is tried again leaves a page that has shown it, and the store", async () => {
  const { readable, writable } = new TransformStream();
  const model = writable.getWriter();
  const say = (...chunks) => Promise.all(chunks.flat().map((chunk) => model.write(chunk)));
  const { chat, stored } = rejoin.openPage(newId(), () => readable);
  const shown = () => chat.lastMessage.parts.flatMap((part) => part.text ?? []);
  const sent = chat.sendMessage({ text: "Go" });
  await say(step(text("0", "Kept")), { type: "start-step" }, text("0", "Same start").slice(0, -1));
  await expect.poll(shown).toEqual(["Kept", "Same start"]);
  await say(RESET, text("0", "Same but longer"));
  await expect.poll(shown).toEqual(["Kept", "Same but longer"]);
  await say(RESET);
  await expect.poll(shown).toEqual(["Kept"]);
  await Promise.all([model.close(), sent]);
  expect(JSON.stringify(stored())).not.toContain("Same");
});

import { readFileSync } from "node:fs";
import { append, begin, finish, put, texts } from "@rejoin/testing";
import fc from "fast-check";
import { dispositions, expect, test } from "./fixtures.ts";

const TOKEN_LENGTH = 4;
const TOKENS_PER_WRITE = Number(process.env.REJOIN_TEST_TOKENS_PER_WRITE ?? 8);

/** `REJOIN_TEST_TRANSCRIPT` names a JSON file of `{role, text}` messages to use in place of generated ones. */
function loadTranscript() {
  if (process.env.REJOIN_TEST_TRANSCRIPT) return JSON.parse(readFileSync(process.env.REJOIN_TEST_TRANSCRIPT, "utf8"));
  const unit = fc.constantFrom("word ", "**bold** ", "`code` ", "😀", "漢字", "\n\n", "\n- ", "\0", "<b>");
  const samples = fc.sample(fc.string({ unit, minLength: 20, maxLength: 150, size: "max" }), { seed: 3, numRuns: 70 });
  return samples.map((text, n) => ({ role: n % 2 ? "assistant" : "user", text }));
}

/** Cut by UTF-16 units, so that some emoji are split between appends. */
function toWrites(transcript) {
  const ops = transcript.flatMap(({ role, text }, n) => {
    const id = `m${n}`;
    if (role === "user") return [put(id, text)];
    const tokens = text.match(new RegExp(`[^]{1,${TOKEN_LENGTH}}`, "g")) ?? [];
    return [begin(id), ...tokens.map((token) => append(id, token)), finish(id)];
  });
  const count = Math.ceil(ops.length / TOKENS_PER_WRITE);
  return Array.from({ length: count }, (_, n) => ops.slice(n * TOKENS_PER_WRITE, (n + 1) * TOKENS_PER_WRITE));
}

test("a long transcript ends identical, through cuts, a freeze, a reload and two kills", async ({
  chat,
  page,
  server,
  network,
}) => {
  test.slow();
  const transcript = loadTranscript();
  const writes = toWrites(transcript);
  const id = await server.create();
  let written = 0;
  let restarted;
  /** Writes on to a share of the whole, as a backend would: resending until each write is acknowledged. */
  const writeUpTo = async (share) => {
    for (; written < writes.length * share; written++) {
      const body = { ops: writes[written], producer: { id: "backend", n: written + 1 } };
      const send = () => server.request("POST", `/conversations/${id}/writes`, body);
      // Only a write that a kill left unanswered is sent again.
      const { status } = await send().catch((error) => restarted?.then(send) ?? Promise.reject(error));
      expect(status).toBe(200);
    }
  };
  const kill = () => {
    restarted = server.stop("SIGKILL").then(() => server.start());
    return restarted;
  };
  const live = () => expect(chat.status).toHaveText("Live");

  await chat.open(id);
  await writeUpTo(0.1);
  await Promise.all([writeUpTo(0.2), chat.goOffline()]);
  await Promise.all([writeUpTo(0.3), chat.comeBack()]);
  await live();
  await Promise.all([writeUpTo(0.4), page.reload()]);
  await live();
  await Promise.all([writeUpTo(0.5), kill()]);
  await live();
  await chat.frozen(async () => {
    network.stall();
    await writeUpTo(0.65);
    await server.advanceClock(11 * 60_000);
  });
  await writeUpTo(0.75);
  await expect.poll(() => dispositions(network)).toContain("replaced");
  await live();
  await Promise.all([writeUpTo(0.9), kill()]);
  await live();
  await writeUpTo(1);

  await expect(chat.message(`m${transcript.length - 1}`)).toHaveAttribute("aria-busy", "false");
  await live();
  expect(await chat.copyEveryMessage("m0")).toEqual(texts(transcript));
  expect(texts(await server.messages(id))).toEqual(texts(transcript));
  console.log(
    `${transcript.length} messages in ${writes.length} writes; subscriptions: ${dispositions(network).join(", ")}`,
  );
});

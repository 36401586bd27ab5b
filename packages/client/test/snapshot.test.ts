import { texts } from "@rejoin/testing";
import { expect, test } from "vitest";
import { applyToSnapshot } from "../src/conversation/snapshot.ts";

const message = (ordinal, text) => ({ id: `m${ordinal}`, ordinal, text });
const put = (seq, ordinal, text) => ({ type: "message.put", seq, message: message(ordinal, text) });
const append = (seq, ordinal, offset, text) => ({ type: "message.append", seq, ordinal, offset, text });

// Two pages, read at different heads. Ordinal 4 was deleted before its page was read, and 1 and 2 are not loaded.
const snapshot = {
  conversation: { head: 15, title: "read" },
  turns: { rows: [], pages: [{ range: { from: 1, to: 0 }, asOf: 10 }] },
  messages: {
    rows: [message(3, "three"), message(5, "five")],
    pages: [
      { range: { from: 3, to: 4 }, asOf: 20 },
      { range: { from: 5, to: 5 }, asOf: 10 },
    ],
  },
};

test.each([
  ["a change that its page already reflects is skipped", put(20, 3, "older"), ["three", "five"]],
  ["it does not bring back a deleted row", put(12, 4, "revived"), ["three", "five"]],
  ["each page is judged by its own head", put(12, 5, "newer"), ["three", "newer"]],
  ["a row past the newest page takes every change", put(11, 6, "six"), ["three", "five", "six"]],
  ["a row that is not loaded is ignored", append(30, 2, 99, "x"), ["three", "five"]],
  ["an append keeps only what is not held", append(30, 5, 2, "ve more"), ["three", "five more"]],
  ["a delete removes its row", { type: "message.delete", seq: 30, ordinal: 3 }, ["five"]],
])("%s", (_, change, expected) => {
  expect(texts(applyToSnapshot(snapshot, [change]).messages.rows)).toEqual(expected);
});

test("an append past the end, or to a missing row, does not fit", () => {
  expect(applyToSnapshot(snapshot, [append(30, 5, 5, "x")])).toBeNull();
  expect(applyToSnapshot(snapshot, [append(30, 6, 0, "x")])).toBeNull();
});

test("a title does not go back to one from before it was read", () => {
  const rename = (seq) => ({ type: "conversation.put", seq, conversation: { head: seq, title: `${seq}` } });
  expect([15, 16].map((seq) => applyToSnapshot(snapshot, [rename(seq)]).conversation.title)).toEqual(["read", "16"]);
});

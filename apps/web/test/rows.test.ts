import { expect, test } from "vitest";
import { toRows } from "../src/chat/rows.ts";

/** Messages are given as "id:turnId", in ordinal order; a prompt's id begins with p. */
function show(messages, turns) {
  const rows = messages.map((spec, index) => {
    const [id, turnId] = spec.split(":");
    return { id, turnId, ordinal: index + 1, role: id.startsWith("p") ? "user" : "assistant", status: "complete" };
  });
  const turnRows = turns.map((turn, seq) => ({ seq, promptId: `p${turn.id}`, startsAfter: null, ...turn }));
  return toRows({ messages: { rows }, turns: { rows: turnRows } }, []).map((row) =>
    row.type === "ending" ? `${row.turn.status}${row.continuable ? "?" : ""}` : (row.message?.id ?? row.type),
  );
}

test("a queued prompt is left out while it waits, and then stands where its turn began", () => {
  const messages = ["p1:1", "a:1", "p2:2", "b:1"];
  const first = { id: "1", status: "completed", startsAfter: 1 };
  expect(show(messages, [first, { id: "2", status: "queued" }])).toEqual(["p1", "a", "b"]);
  expect(show(messages, [first, { id: "2", status: "running", startsAfter: 4 }])).toEqual([
    "p1",
    "a",
    "b",
    "p2",
    "working",
  ]);
});

test("only the latest turn can be continued, even if it never said a word", () => {
  const turns = [
    { id: "1", status: "interrupted", startsAfter: 1 },
    { id: "2", status: "failed", startsAfter: 2, promptId: null },
    { id: "withdrawn", status: "cancelled" },
  ];
  expect(show(["p1:1", "a:1"], turns)).toEqual(["p1", "a", "interrupted", "failed?"]);
});

test("an ending stays with its own prompt, and one that said nothing goes once it is tried again", () => {
  const turns = [
    { id: "1", status: "failed", startsAfter: 1 },
    { id: "retry", promptId: null, status: "cancelled", startsAfter: 2 },
    { id: "2", status: "completed", startsAfter: 2 },
  ];
  expect(show(["p1:1", "p2:2", "a:2"], turns)).toEqual(["p1", "cancelled", "p2", "a"]);
});

test("a turn's ending comes after the prompt that joined it", () => {
  const turns = [
    { id: "2", status: "completed", startsAfter: 3, steers: "1" },
    { id: "1", status: "cancelled", startsAfter: 1 },
  ];
  expect(show(["p1:1", "a:1", "p2:2"], turns)).toEqual(["p1", "a", "p2", "cancelled?"]);
});

import { expect, test } from "vitest";
import { rowWith, toRows } from "../src/chat/rows.ts";

test("an answer and its continuation are one row, to which nobody else can add", () => {
  const reply = (id, fields) => ({ id, text: id, role: "assistant", kind: "text", userId: null, ...fields });
  const messages = [
    reply("a"),
    reply("thought", { kind: "reasoning" }),
    reply("b", { data: { continues: "a" } }),
    reply("forged", { data: { continues: "b" }, userId: "member" }),
  ].map((message, index) => ({ ...message, ordinal: index + 1 }));
  const rows = toRows({ messages: { rows: messages }, turns: { rows: [] } }, []);
  expect(rows.map(({ message }) => message.text)).toEqual(["ab", "thought", "forged"]);
  expect(rowWith(rows, "b").message.id).toBe("a");
});

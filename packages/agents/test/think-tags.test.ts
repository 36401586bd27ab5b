import { expect, test } from "vitest";
import { ThinkTags } from "../src/model/think-tags.ts";

function read(chunks, tags = new ThinkTags([])) {
  const said = { reasoning: "", text: "" };
  for (const event of [...chunks.flatMap((chunk) => tags.split(chunk)), ...tags.flush()]) {
    if (event.type === "retract") said.text = "";
    else said[event.kind] += event.text;
  }
  return [said.reasoning.trimEnd(), said.text];
}

/** Whole, letter by letter, and cut in two at every place. */
const chunkings = (reply) => [[...reply], ...Array.from(reply, (_, at) => [reply.slice(0, at), reply.slice(at)])];

test.for([
  ["\n<think>\nHm, a < b.\n</think>\n\nYes.", "Hm, a < b.", "Yes."],
  ["<think>\n\n</think>\n\nYes.", "", "Yes."],
  ["<think>Cut off at </thi", "Cut off at </thi", ""],
  ["<think>It ends at `</think>`.</think>Use <think>a</think>.", "It ends at `</think>`.", "Use <think>a</think>."],
  ["Begun inside.\n</think>\n\nYes.\n</think>\n", "Begun inside.", "Yes.\n</think>\n"],
  ["Only thought.\n</think>", "Only thought.", ""],
  ["</think>Yes.", "", "Yes."],
])("%j has reasoning, however it is cut up", ([reply, reasoning, text]) => {
  for (const chunks of chunkings(reply)) expect(read(chunks), JSON.stringify(chunks)).toEqual([reasoning, text]);
});

test.for([
  "Models write <think>this</think> first.",
  "Like so:\n<think>\nthis\n</think>\nThat is all.",
  "```html\n</think>\n```\n",
  "It ends with </think>\nand then answers.",
  "<thinking> is another tag, and 1 <",
  "  <thi",
])("%j stays text, however it is cut up", (reply) => {
  for (const chunks of chunkings(reply)) expect(read(chunks), JSON.stringify(chunks)).toEqual(["", reply]);
});

test("a closing tag stays text in a continued code block, and after reasoning that came in its own field", () => {
  const reply = "more\n</think>\n";
  expect(read([reply], new ThinkTags([{ kind: "text", text: "```\nsome " }]))).toEqual(["", reply]);
  const tags = new ThinkTags([]);
  tags.noteSeparateReasoning();
  expect(read([reply], tags)).toEqual(["", reply]);
});

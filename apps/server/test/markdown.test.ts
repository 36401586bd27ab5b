import { expect, test } from "vitest";
import { markdownOf } from "../src/export/markdown.ts";

const reply = (text) => markdownOf({ role: "assistant", kind: "text", text, data: null }).trim();

test("a diff keeps every hunk", () => {
  const oldText = Array.from({ length: 60 }, (_, n) => `line ${n}\n`).join("");
  const data = { path: "a", oldText, newText: oldText.replace(/line (5|30|55)\n/g, "changed $1\n") };
  expect(markdownOf({ kind: "diff", text: "", data }).match(/^\+.*/gm)).toEqual([
    "+changed 5",
    "+changed 30",
    "+changed 55",
  ]);
});

test.each([
  ["a fence in a list", "- ```sh\n  npm i\n  ```\n\n`<b>`", "- ```sh\n  npm i\n  ```\n\n`<b>`"],
  ["a fence that its list ends", "1. Run:\n   ```sh\n   npm i", "1. Run:\n   ```sh\n   npm i"],
  ["an open fence", "~~~~js\ncut", "~~~~js\ncut\n~~~~"],
  ["HTML and images", "a <b>c ![d](e)\n\n<!-- <i>", "a \\<b>c \\![d](e)\n\n\\<!-- \\<i>"],
])("a reply with %s leaves what follows it alone", (_, text, exported) => {
  expect(reply(text)).toBe(exported);
});

import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { parseBlocks } from "../src/markdown/blocks.ts";
import { colour, registerGrammars } from "../src/markdown/colours.ts";
import { GrowingCode } from "../src/markdown/growing-code.ts";
import { GrowingText } from "../src/markdown/growing-text.ts";

const RUNS = {
  seed: Number(process.env.REJOIN_TEST_SEED ?? 1),
  numRuns: 25 * Number(process.env.REJOIN_TEST_RUNS ?? 1),
};
const lines = (count, line) => Array.from({ length: count }, (_, nth) => `${line(nth)}\n`).join("");
const startsOf = (text, step) =>
  Array.from({ length: Math.ceil(text.length / step) }, (_, n) => text.slice(0, (n + 1) * step));
/** Leaves out the sources, which are not drawn, and whose trailing spaces depend on where the text was cut. */
const drawn = (parsed) => JSON.stringify(parsed, (key, value) => (key === "raw" ? undefined : value));

const FILL = "word ".repeat(60);
const PIECES = [
  ...[`${FILL}**bold** [a] [^n]`, "", "", "# Title", "---", "===", `> ${FILL}`, "<div>", "    indented"],
  ...[`- ${FILL}`, "- a\n- b", "- [x] done", "-", "  - nested", "  more", " - shifted", `1. ${FILL}`, "2. b\n3. c"],
  ...["| a | b |\n|---|--:|", `| ${FILL} | *c* |`, "| 1 | 2 |\n| 3 | 4 |", "```js", "```", "a\r"],
  ...["[a]: https://example.com", '[a]: /other "Title"', "[^n]: A note"],
];

test("a text that is parsed as it grows is at every step what it would be if parsed whole", () => {
  const texts = fc.array(fc.tuple(fc.constantFrom(...PIECES), fc.integer({ min: 1, max: 3 })), {
    minLength: 12,
    maxLength: 24,
  });
  const holds = (pieces, step) => {
    const growing = new GrowingText();
    const whole = pieces.map(([piece, times]) => `${piece}\n`.repeat(times)).join("");
    // Nothing happens within the filling, so that is passed in strides.
    for (const text of startsOf(whole, step).filter(
      (start, nth) => nth % 50 === 0 || !FILL.includes(start.slice(-10)),
    )) {
      expect(drawn(growing.parse(text))).toBe(drawn(parseBlocks(text)));
    }
  };
  fc.assert(fc.property(texts, fc.integer({ min: 3, max: 17 }), holds), RUNS);
});

test.each([
  ["table", `| a | b |\n|---|---|\n${lines(300, (n) => `| ${n} | b |`)}`, "| **Half", "rows"],
  ["tight list", lines(300, (n) => `${n + 5}. item`), "9. **Half", "items"],
  ["loose list", lines(300, () => "- item\n"), "- **Half", "items"],
])("of a long %s, only the end is parsed and mended again", (_, start, end, rows) => {
  const growing = new GrowingText();
  const before = growing.parse(`Before\n\n${start}`).blocks;
  const mended = [];
  const after = growing.parse(`Before\n\n${start}${end}`, (last) => mended.push(last) && `${last}**`).blocks;
  expect(after[1][rows][290]).toBe(before[1][rows][290]);
  expect(mended[0].length).toBeLessThan(100);
  expect(drawn(after)).toBe(drawn(parseBlocks(`Before\n\n${start}${end}**`).blocks));
});

test("a text that is replaced is parsed afresh", () => {
  const growing = new GrowingText();
  for (const word of ["old", "new"]) {
    const text = lines(300, () => `- ${word}`);
    expect(drawn(growing.parse(text))).toBe(drawn(parseBlocks(text)));
  }
});

beforeAll(registerGrammars);

const statements = (count) => lines(count, (n) => `const a${n} = f("text", ${n});`);
const CODE = [
  ["ts", `${statements(20)}/*\n${statements(70)}*/\nconst text = \`\n${statements(70)}\`;\n${statements(50)}`],
  ["python", `def f():\n    """\n${lines(70, () => "    if not x: return 1")}    """\n${lines(50, () => "    x = 1")}`],
  ["bash", `cat <<END\n${lines(70, () => "echo if then")}END\n${lines(50, () => "echo done")}`],
  [
    "html",
    `<style>\n${lines(60, () => "p { color: red; }")}</style>\n${lines(40, () => "<p>Text</p>")}<script>\n${statements(60)}/*\n${statements(60)}*/\n${statements(60)}</script>\n`,
  ],
];
const textOf = (nodes) => nodes.map((node) => node.value ?? textOf(node.children)).join("");

test.each(CODE)("%s that is coloured as it grows has at every step the colours of the whole", (language, code) => {
  // The second is a page that opens in the middle.
  for (const step of [97, Math.ceil(code.length * 0.45)]) {
    const growing = new GrowingCode(language);
    for (const source of startsOf(code, step)) {
      const parts = growing.colour(source);
      expect(JSON.stringify(parts)).toBe(JSON.stringify(colour(language, source)));
      expect(textOf(parts.flat())).toBe(source);
    }
  }
});

test("code keeps its settled parts, unless it is replaced", () => {
  const growing = new GrowingCode("ts");
  const [first] = growing.colour(statements(100));
  expect(growing.colour(statements(200))[0]).toBe(first);
  expect(growing.colour(`/*${statements(200)}`)).toEqual(colour("ts", `/*${statements(200)}`));
});

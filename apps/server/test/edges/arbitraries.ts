// Damaged input. No string names a program, a host, or a path outside the server's scratch home, since a route that
// accepts one would go on to use it.
import fc from "fast-check";
import * as z from "zod";

/** Set these to look further: REJOIN_TEST_SEED=7 REJOIN_TEST_RUNS=10 gives ten times the cases, from another seed. */
/** `npm test` runs the first quarter of the cases, and `npm run test:release` all of them. */
export const runs = (count) => ({
  seed: Number(process.env.REJOIN_TEST_SEED ?? 1),
  numRuns: Math.ceil(count * Number(process.env.REJOIN_TEST_RUNS ?? 0.25)),
  endOnFailure: true,
});

const ODD_STRINGS = [
  ...["", " ", "\0", "q\0q", "\ud800", "\udc00\ud800", "\uFEFF", "\uFFFF", "\uFFFF00zz", "\r\n", "🙂", "İ"],
  ...["__proto__", "constructor", "toString", "null", "%", "%00", "%ff", "_", "\\", "'", '"', "q/q", "q:*&!(", "{q}"],
  ...["-1", "0", "1e999", "NaN", "1.5", "2147483648", "9007199254740991", "99999999999999999999"],
  ...[
    "0-0",
    "99999999999999-999999999999999",
    "1-1.q.999999999999999",
    "0000-00-00T00:00:00Z",
    "9999-12-31T23:59:59-23:59",
  ],
  ...[129, 300, 1001, 4096].map((length) => "q".repeat(length)),
  // It does not compress, so it is too long for an entry of an index.
  Array.from({ length: 1300 }, (_, n) => String.fromCharCode(0x4e00 + ((n * n * 7919) % 20_000))).join(""),
];
const ODD_NUMBERS = [-1, 0, 1, 2, 0.5, 2 ** 31 - 1, 2 ** 31, 2 ** 32, Number.MAX_SAFE_INTEGER, 2 ** 53, 1e308, -1e308];

const oddString = fc.constantFrom(...ODD_STRINGS);
const oddNumber = fc.constantFrom(...ODD_NUMBERS);
const oddLeaf = fc.oneof(oddString, oddNumber, fc.constantFrom(null, true, false));
const oddValue = fc.oneof(
  oddLeaf,
  fc.array(oddLeaf, { maxLength: 2 }),
  fc.dictionary(oddString, oddLeaf, { maxKeys: 2 }),
  fc.constantFrom(...[63, 70, 2000].map((depth) => JSON.parse(`${'{"q":'.repeat(depth)}0${"}".repeat(depth)}`))),
);
const mostly = (usual, rare, weight) => fc.oneof({ arbitrary: usual, weight }, { arbitrary: rare, weight: 1 });

/**
 * Values that nearly fit `schema`, so that most get past its checks to the code behind them. `known` has real values by
 * the name of their field, or a schema for a field whose own says too little.
 */
export function nearly(schema, known) {
  const describe = (described) => z.toJSONSchema(described, { io: "input", unrepresentable: "any" });
  const valueFor = (node, name) => mostly(fitting(node, name), oddValue, 25);
  function fitting(node, name) {
    const real = Object.hasOwn(known, name) ? known[name] : undefined;
    if (real instanceof z.ZodType) return fitting(describe(real), "");
    if (real) return mostly(fc.constantFrom(...real), fitting(node, ""), 8);
    if ("const" in node || node.enum) return fc.constantFrom(...(node.enum ?? [node.const]));
    const choices = node.anyOf ?? node.oneOf;
    if (choices) return fc.oneof(...choices.map((choice) => fitting(choice, name)));
    if (node.properties) {
      const fields = Object.entries(node.properties).map(([key, field]) => [key, valueFor(field, key)]);
      return fc.record(Object.fromEntries(fields), { requiredKeys: node.required ?? [] });
    }
    if (node.type === "object")
      return fc.dictionary(oddString, valueFor(node.additionalProperties ?? {}, ""), { maxKeys: 2 });
    if (node.type === "array") return fc.array(valueFor(node.items, ""), { maxLength: 3 });
    if (node.type === "string") return mostly(fc.constantFrom("q", "qq", "true"), oddString, 1);
    if (node.type === "integer" || node.type === "number") return mostly(fc.nat(3), oddNumber, 2);
    if (node.type === "boolean") return fc.boolean();
    return node.type === "null" ? fc.constant(null) : mostly(fc.nat(3), oddValue, 1);
  }
  return fitting(describe(schema), "");
}

/** A function that changes a text: it cuts it, or adds, drops, alters or repeats a part. */
export const damage = fc
  .tuple(fc.nat(5), fc.nat(), fc.constantFrom(...'Aa0_-.=+{}[]",: \\é'), fc.boolean())
  .map(([how, place, unit, isAtEnd]) => (text) => {
    // A signature's last character has bits that a lenient decoder ignores.
    const at = isAtEnd ? text.length - 1 : place % text.length;
    const [before, rest] = [text.slice(0, at), text.slice(at + 1)];
    const neighbour = String.fromCharCode(text.charCodeAt(at) + 1);
    const damaged = [before, before + rest, before + unit + rest, before + neighbour + rest, text + unit, text + text][
      how
    ];
    return damaged.trim() === text ? before : damaged;
  });

/** The JSON of a value, at times damaged as text. */
export const asText = (values) =>
  fc.tuple(values, mostly(fc.constant(String), damage, 8)).map(([value, change]) => change(JSON.stringify(value)));

import fc from "fast-check";
import { expect, test } from "vitest";
import { entryOf } from "../src/outline.ts";
import { planRows } from "../src/row-plan.ts";

const SOURCES = [0, 1, 2, 3, 4, 5];
/** Some of the same messages, in any order, under the ids of one of two readers. */
const version = fc
  .tuple(fc.shuffledSubarray(SOURCES), fc.constantFrom("old", "new"))
  .map(([sources, reader]) =>
    sources.map((n) => entryOf({ id: `${reader}${n}`, role: "user", text: `${n}`, createdAt: `time ${n}` })),
  );

test("through any rewrites, the rows are in order, no id is used twice, and every id of a message that stayed leads to it", () => {
  const follow = (versions) => {
    const rows = { entries: [], aliases: new Map(), usedIds: new Set() };
    let links = [];
    for (const [round, wanted] of versions.entries()) {
      const plan = planRows(rows, wanted, round + 2);
      rows.entries = rows.entries.filter(({ id }) => !plan.removals.includes(id));
      rows.aliases = new Map([...rows.aliases, ...plan.aliases]);
      for (const entry of wanted) {
        const id = plan.writes.get(entry.id);
        if (!id || rows.entries.some((row) => row.id === id)) continue;
        expect(rows.usedIds).not.toContain(id);
        rows.usedIds.add(id);
        rows.entries.push({ ...entry, id });
      }
      const gists = wanted.map(({ gist }) => gist);
      expect(rows.entries.map(({ gist }) => gist)).toEqual(gists);

      links = [...links.filter(({ gist }) => gists.includes(gist)), ...rows.entries, ...wanted];
      const rowOf = (id) => rows.entries.find((row) => row.id === id);
      for (const { id, gist } of links) expect((rowOf(id) ?? rowOf(rows.aliases.get(id)))?.gist).toBe(gist);
      expect(planRows(rows, wanted, 99)).toMatchObject({ writes: new Map(), removals: [], aliases: new Map() });
    }
  };
  fc.assert(fc.property(fc.array(version, { maxLength: 6 }), follow), { seed: 16, numRuns: 300 });
});

test("among an agent's own rows, none is moved or removed, and only what is newer is added", () => {
  const [a, b, c, d] = [1, 2, 3, 4].map((n) =>
    entryOf({ id: `m${n}`, role: "user", text: `${n}`, createdAt: `time ${n}` }),
  );
  const rows = { entries: [a, c], aliases: new Map(), usedIds: new Set([a.id, c.id]), fixedUntil: c.createdAt };
  expect(planRows(rows, [b, c, d], 2)).toMatchObject({ writes: new Map([[d.id, d.id]]), removals: [] });
});

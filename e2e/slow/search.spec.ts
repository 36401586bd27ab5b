import { put, reply } from "@rejoin/testing";
import { expect, test } from "../fixtures.ts";

const PARAGRAPHS = "Some words.\n\n".repeat(80);
const among = (text) => `${PARAGRAPHS}${text}\n\n${PARAGRAPHS}`;
const tool = (output) =>
  put("hit", "", { role: "assistant", kind: "tool", data: { name: "Bash", state: "completed", output } });

async function search(chat, page, q) {
  await chat.goto("/");
  await (await chat.list()).getByRole("button", { name: "Search" }).click();
  await page.getByRole("combobox", { name: "Search" }).fill(q);
  return page.getByRole("listbox").getByRole("option");
}

/** The marked text, if it is on top and in the window. */
const markInSight = (page) =>
  page.evaluate(() => {
    const [range] = CSS.highlights.get("sought") ?? [];
    const { x = 0, y = 0, height = 0 } = range?.getClientRects()[0] ?? {};
    return document.elementFromPoint(x + 2, y + height / 2)?.contains(range?.startContainer ?? null) && `${range}`;
  });

const HITS = {
  "partly in bold": ['"grey numbat"', "grey numbat", reply("hit", among("A **grey** numbat"))],
  "across lines": ['"pale dunnart"', "pale\n  dunnart", put("hit", among("pale\n  dunnart"))],
  "in coloured code, far to the right": [
    "potoroo.dig",
    "potoroo.dig",
    reply("hit", among(`\`\`\`js\nconst a = [${"1, ".repeat(150)}potoroo.dig()];\n\`\`\``)),
  ],
  "in a link's address": ["wallaroo", "the docs", reply("hit", among("[the docs](https://example.com/wallaroo)"))],
  "in JSON's escapes": ["münchen", "M\\u00fcnchen", tool(among('{"city": "M\\u00fcnchen"}'))],
  "in a diff": [
    "bettong",
    "bettong",
    put("hit", "", { role: "assistant", kind: "diff", data: { path: "a.ts", oldText: "", newText: among("bettong") } }),
  ],
  "past 100,000 characters of a reply": ["bilby", "bilby", reply("hit", among(`${"words ".repeat(40_000)}bilby`))],
  "past 100,000 characters of output": ["quoll", "quoll", tool(among(`${"a line\n".repeat(40_000)}quoll`))],
  "with its accents apart": ["kowari", "kowa\u0301ri", put("hit", among("mulgarakowa\u0301ri kowa\u0301ri"))],
  "across a continuation's seam": [
    "antechinus",
    "antechinus",
    reply("cut", `${PARAGRAPHS}An ante`),
    reply("hit", `chinus\n\n${PARAGRAPHS}`, { data: { continues: "cut" } }),
  ],
};

for (const [name, [q, marked, ...ops]] of Object.entries(HITS)) {
  test(`a hit ${name} is marked and scrolled to`, async ({ chat, page, server }) => {
    const filler = (prefix) => Array.from({ length: 20 }, (_, n) => reply(`${prefix}${n}`, "Filler"));
    await server.write(await server.create(), ...filler("before"), ...ops, ...filler("after"));
    await (await search(chat, page, q)).filter({ has: page.locator("mark") }).click();
    await expect.poll(() => markInSight(page)).toBe(marked);
    await page.reload();
    await expect.poll(() => markInSight(page)).toBe(marked);
    if (name.includes("code")) await expect(page.locator(".hljs-number").first()).toBeAttached();
    expect(await markInSight(page)).toBe(marked);
  });
}

test("all matching titles can be reached, and so can the messages below them", async ({ chat, page, server }) => {
  await Promise.all(Array.from({ length: 60 }, (_, n) => server.create({ title: `Wallaby ${n}` })));
  await server.write(
    await server.create({ title: "Notes" }),
    ...Array.from({ length: 50 }, (_, n) => reply(`m${n}`, "A wallaby")),
  );
  await expect.poll(async () => (await server.api("GET", "/search?q=")).unindexed).toBe(0);
  const results = await search(chat, page, "wallaby");
  const [titles, hits] = [results.filter({ hasText: /Wallaby \d/ }), results.filter({ hasText: "A wallaby" })];
  await expect(titles).toHaveCount(5);
  await chat.button("More titles").click();
  await expect(titles).toHaveCount(60);
  await expect(chat.button("More titles")).toBeHidden();
  await expect(hits).toHaveCount(40);
  await page.getByRole("dialog").getByRole("button", { name: "Show more" }).click();
  await expect(hits).toHaveCount(50);
  await expect(titles).toHaveCount(60);
});

// Long code, tables and lists are drawn in parts, which nobody who reads them should be able to tell.
import { append, begin, finish, reply } from "@rejoin/testing";
import { expect, test } from "../fixtures.ts";
import { ALL_OF_IT, LONG_CODE, selectCode } from "../long-code.ts";

const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

for (const language of ["ts", ""]) {
  test(`long ${language || "plain"} code is selected and copied as written, while it streams and after`, async ({
    chat,
    page,
    server,
  }) => {
    const id = await server.create();
    await server.write(id, begin("m"), append("m", `\`\`\`${language}\n`));
    await chat.open(id);
    for (const piece of LONG_CODE.match(/.{1,300}/gs)) {
      await server.write(id, append("m", piece));
      await expect(chat.message("m")).toContainText(piece);
    }
    const expectColours = async () => {
      const comment = await chat.message("m").locator(".hljs-comment").allTextContents();
      expect(comment.join("")).toBe(language && /\/\*.*\*\//s.exec(LONG_CODE)[0]);
    };
    await expect(expectColours).toPass();
    expect(await page.evaluate(selectCode, "m")).toEqual(ALL_OF_IT);

    await server.write(id, append("m", "\n```"), finish("m"));
    await expect(chat.message("m")).toHaveAttribute("aria-busy", "false");
    await expectColours();
    // What was selected before the end is selected still.
    await page.keyboard.press("Control+c");
    expect(await clipboard(page)).toBe(LONG_CODE);
    await page.evaluate(() => navigator.clipboard.writeText(""));
    await chat.button("Copy code").click();
    await expect.poll(() => clipboard(page)).toBe(LONG_CODE);
  });
}

test("a long table and a long list that have streamed are one table and one list", async ({ chat, server }) => {
  const numbers = Array.from({ length: 100 }, (_, nth) => nth + 3);
  const table = `| Number | Word |\n|--:|---|\n${numbers.map((n) => `| ${n} | **row${n}** |\n`).join("")}`;
  const text = `${table}\n${numbers.map((n) => `${n}. An item, item${n}\n`).join("")}`;
  const id = await server.create();
  await server.write(id, begin("m"));
  await chat.open(id);
  for (const piece of text.match(/(.*\n){1,25}/g)) {
    await server.write(id, append("m", piece));
    await expect(chat.message("m")).toContainText(piece.match(/(row|item)\d+/g).at(-1));
  }
  const expectWhole = async () => {
    const rows = chat.message("m").getByRole("table").getByRole("row");
    await expect(rows).toHaveText(["NumberWord", ...numbers.map((n) => `${n}row${n}`)]);
    const list = chat.message("m").getByRole("list");
    await expect(list).toHaveAttribute("start", "3");
    await expect(list.getByRole("listitem")).toHaveText(numbers.map((n) => `An item, item${n}`));
  };
  await expectWhole();
  await server.write(id, finish("m"));
  await expect(chat.message("m")).toHaveAttribute("aria-busy", "false");
  await expectWhole();
});

test("a search's hit is marked across two parts of the code", async ({ chat, page, server }) => {
  const id = await server.create();
  await server.write(id, reply("m", `\`\`\`ts\n${"f();\n".repeat(63)}quince\nmedlar\n${"g();\n".repeat(80)}\`\`\``));
  await chat.open(id);
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox", { name: "Search" }).fill('"quince medlar"');
  await page.getByRole("option", { name: /quince/ }).click();
  const marked = () => page.evaluate(() => [...(CSS.highlights.get("sought") ?? [])].map(String));
  await expect.poll(marked).toEqual(["quince\nmedlar"]);
  await expect(chat.message("m").getByText("quince")).toBeInViewport();
});

test("a formula that is wider than its line scrolls by itself, and a short one does not", async ({
  chat,
  page,
  server,
}) => {
  await page.setViewportSize({ width: 320, height: 640 });
  const id = await server.create();
  const wide = String.raw`$\frac{${[..."abcdefghijklmnopqrstuvwxyz"].join("+")}}{2}$`;
  await server.write(id, reply("m", `So ${wide} follows from $x_i$, $\\frac{f}{g_j}$ and $y^2 = f$.\n\n- And ${wide}`));
  await chat.open(id);
  const formulas = chat.message("m").locator("span:has(> .katex)");
  await expect(formulas).toHaveCount(5);
  await page.evaluate(() => document.fonts.ready);
  const overflowing = (boxes) => boxes.map(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth);
  expect(await chat.message("m").evaluateAll(overflowing)).toEqual([false]);
  expect(await formulas.evaluateAll(overflowing)).toEqual([true, false, false, false, true]);
});

test("a displayed formula makes no empty line, and the lines around it keep their breaks", async ({ chat, server }) => {
  const id = await server.create();
  await server.write(id, reply("m", "one\ntwo $$x=1$$\nthree\nfour"));
  await chat.open(id);
  await expect(chat.message("m").locator(".katex")).toBeVisible();
  const breaks = await chat
    .message("m")
    .locator("br")
    .evaluateAll((all) => all.filter((br) => br.checkVisibility()).map((br) => br.nextSibling.textContent.trim()));
  expect(breaks).toEqual(["two", "four"]);
});

import { realpathSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { append, begin, put, reply } from "@rejoin/testing";
import { expect, test } from "./fixtures.ts";

const BUDGET_BYTES = 250_000;
const MARKDOWN =
  "## Title\n\nSome **bold** text.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n- [a link](https://example.com)";
const CODE = "```js\nconst a = 1;\n```";
const CHUNKS = /_next/;

/** Runs in the page, and notes the moment at which the conversation is shown and a prompt can be typed. */
function noteWhenUsable() {
  new MutationObserver((_, observer) => {
    const isLive = document.querySelector("[aria-label=Connection]")?.textContent === "Live";
    if (!isLive || !document.querySelector("article table") || !document.querySelector("textarea")) return;
    window.usableAt = performance.now();
    observer.disconnect();
  }).observe(document, { subtree: true, childList: true, characterData: true });
}

/** Every script that had been asked for by then, whether or not it had come. */
async function scriptsUntilUsable(page) {
  await page.waitForFunction(() =>
    [...document.querySelectorAll("script[src]:not([nomodule])")].every(
      ({ src }) => performance.getEntriesByName(src).length > 0,
    ),
  );
  return page.evaluate(() => ({
    fetched: performance
      .getEntriesByType("resource")
      .filter(({ name, startTime }) => new URL(name).pathname.endsWith(".js") && startTime <= window.usableAt)
      .map(({ encodedBodySize }) => encodedBodySize),
    inline: [...document.querySelectorAll("script:not([src])")].map(({ text }) => text).join(""),
  }));
}

// Over plain HTTP to another machine a browser offers no Brotli, so gzip has to fit as well.
for (const encoding of ["br", "gzip"]) {
  test(`a cold load of a conversation is usable within the script budget, in ${encoding}`, async ({
    chat,
    page,
    server,
    model,
  }) => {
    const id = await server.create({ agent: "model", workspace: realpathSync(server.home) });
    await server.write(id, put("p", "Show me"), reply("m", MARKDOWN));
    if (encoding === "gzip") await page.setExtraHTTPHeaders({ "Accept-Encoding": "gzip, deflate" });
    const encodings = new Set();
    page.on("response", (got) => got.url().endsWith(".js") && encodings.add(got.headers()["content-encoding"]));
    await page.addInitScript(noteWhenUsable);
    await chat.open(id);
    await expect(chat.message("m").locator("strong")).toHaveText("bold");
    await chat.send("Go on");
    (await model.calls.take()).finish();

    const { fetched, inline } = await scriptsUntilUsable(page);
    const bytes = fetched.reduce((sum, size) => sum + size, gzipSync(inline).length);
    console.log(`${bytes} bytes of script in ${encoding}, from ${fetched.length} files and the page itself`);
    expect([...encodings]).toEqual([encoding]);
    expect(Math.min(...fetched)).toBeGreaterThan(0);
    expect(fetched.length).toBeGreaterThan(0);
    expect(bytes).toBeLessThanOrEqual(BUDGET_BYTES);
  });
}

test("highlighting, charts and terminals are fetched when they are wanted, and not before", async ({
  chat,
  page,
  server,
}) => {
  const bodies = [];
  page.on("response", (got) => /\.js$|\/panels\//.test(got.url()) && bodies.push(got.text()));
  // Words that only each one's own code has.
  const marks = { highlighting: "hljs-", charts: "Output tokens", terminals: "xterm-rows" };
  const fetched = async () => {
    const code = (await Promise.all(bodies)).join("");
    return Object.keys(marks).filter((name) => code.includes(marks[name]));
  };
  const id = await server.create({ agent: "demo", workspace: realpathSync(server.home) });
  await server.write(id, reply("m", MARKDOWN));
  await chat.open(id);
  await chat.preloaded();
  expect(await fetched()).toEqual([]);

  await server.write(id, reply("code", CODE));
  await expect(chat.message("code").locator(".hljs-keyword")).toHaveText("const");
  expect(await fetched()).toEqual(["highlighting"]);

  await expect((await chat.openPanel("Usage")).getByText("Output tokens")).toBeVisible();
  expect(await fetched()).toEqual(["highlighting", "charts"]);

  if (await chat.button("Back to the chat").isVisible()) await chat.button("Back to the chat").click();
  await chat.button("Terminal").click();
  await expect(page.locator(".xterm-rows")).toContainText(/[$#]/);
  expect(await fetched()).toEqual(["highlighting", "charts", "terminals"]);
});

test("with no further chunk to be had the chat still works, and each can be asked for again", async ({
  chat,
  page,
  server,
  network,
  model,
}) => {
  const id = await server.create({ agent: "model" });
  await server.write(id, reply("m", `${MARKDOWN}\n\n${CODE}`), begin("open"), append("open", "Half **way"));
  // Held, so that the page has its first scripts and has not yet asked for any other.
  const messages = network.hold(/GET \S+\/messages/);
  await chat.goto(`/c/${id}`);
  await messages.answered;
  network.failing = CHUNKS;
  messages.release();
  await expect(chat.message("m").locator("pre")).toHaveText("const a = 1;");
  await expect(chat.message("open")).toContainText("Half **way");
  await chat.send("Go on");
  (await model.calls.take()).finish();
  await chat.composer.fill("A draft");

  await page.keyboard.press("Control+k");
  await expect(page.getByRole("dialog")).toContainText("Search could not be loaded.");
  await chat.button("Close").click();
  await (await chat.list()).getByRole("link", { name: "Settings" }).click();
  await expect(page.getByText("Settings could not be loaded.")).toBeVisible();
  network.restore();
  await chat.button("Try again").click();
  await expect(page.getByRole("region", { name: "Appearance" })).toBeVisible();

  await page.goBack();
  await expect(chat.composer).toHaveValue("A draft");
  await expect(chat.message("m").locator(".hljs-keyword")).toHaveText("const");
});

test("once it has loaded, the page moves about with no network", async ({ chat, page, server, context }) => {
  const id = await server.create();
  await server.write(id, reply("m", MARKDOWN));
  await chat.goto(`/c/${id}?from=elsewhere`);
  await expect(chat.status).toHaveText("Live");
  await chat.preloaded();
  await context.setOffline(true);
  await (await chat.list()).getByRole("link", { name: "Settings" }).click();
  await expect(page.getByRole("region", { name: "Appearance" })).toBeVisible();
  await expect(page).toHaveTitle(/Settings · Rejoin$/);
  await page.goBack();
  await expect(chat.message("m")).toContainText("Some bold text.");
  await page.goForward();
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("combobox", { name: "Search" })).toBeFocused();
});

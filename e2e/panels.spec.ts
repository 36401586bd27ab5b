import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { endChild, listenOnLoopback, numbered, put, reply, untilPrinted } from "@rejoin/testing";
import { untilStored } from "./browser-storage.ts";
import { expect, test } from "./fixtures.ts";
import { installPanel } from "./panels.ts";

test("prompt history numbers, times, expands, stars, and jumps however far back", async ({
  chat,
  page,
  server,
  network,
}) => {
  const id = await server.create();
  const [startedAt, completedAt] = ["2030-01-01T10:00:00Z", "2030-01-01T10:03:05Z"];
  await server.write(
    id,
    put("old", "An old prompt"),
    ...numbered(900).map(({ message }) => reply(message.id, message.text)),
  );
  await server.write(
    id,
    { type: "turn.put", turn: { id: "t", status: "completed", startedAt, completedAt } },
    put("new", `${"A long prompt. ".repeat(40)}Its end.`, { turnId: "t", createdAt: startedAt }),
  );
  await chat.open(id);
  let panel = await chat.openPanel("Prompt history");
  await expect(panel.getByRole("listitem")).toHaveText([/^#2Jan 1.*3m 5s/, /^#1.*An old prompt/]);
  await panel.getByText("A long prompt.").click();
  await expect(panel.getByText("Its end.")).toBeVisible();

  await panel.getByLabel("Star prompt 1").click();
  await expect(panel.getByLabel("Star prompt 1")).toHaveAttribute("aria-pressed", "true");
  await Promise.all([page.waitForResponse(/storage/), panel.getByRole("button", { name: "Starred" }).click()]);
  await page.evaluate(() => localStorage.clear());
  await chat.leavePanel();
  await chat.open(id);
  panel = await chat.openPanel("Prompt history");
  await expect(panel.getByRole("listitem")).toHaveText([/An old prompt/]);
  await server.api("PATCH", "/plugins/prompt-history/storage", { key: "starredOnly" });

  network.requests.length = 0;
  await panel.getByLabel("Go to prompt 1").click();
  await expect(chat.transcript.getByText("An old prompt")).toBeInViewport();
  await chat.settled();
  expect(network.requests.filter((line) => line.includes("/messages")).length).toBeLessThanOrEqual(2);
  await chat.button("Jump to the latest").click();
  await expect(chat.message("new")).toBeInViewport();
});

test("after a reload, a panel costs only what has changed", async ({ chat, page, server, network, isMobile }) => {
  const id = await server.create();
  await server.write(id, ...numbered(3));
  await chat.open(id);
  const panel = await chat.openPanel("Prompt history");
  await expect(panel.getByRole("listitem")).toHaveCount(3);
  await untilStored(page, "purpose");
  await page.goto("about:blank");
  await server.write(id, put("new", "A new prompt"));
  await chat.leavePanel();
  network.requests.length = 0;
  await chat.open(id);
  if (isMobile) await chat.openPanel("Prompt history");
  await expect(panel.getByRole("listitem")).toHaveCount(4);
  expect(network.requests.filter((line) => /\/(messages|turns)/.test(line) && !line.includes("starred"))).toEqual([]);
});

test("usage totals every turn, past the first page, and follows the theme and the typeface", async ({
  chat,
  page,
  server,
}) => {
  const id = await server.create();
  const times = { startedAt: "2030-01-01T10:00:00Z", completedAt: "2030-01-01T10:00:02Z" };
  const spent = (n) => ({
    type: "turn.put",
    turn: { id: `t${n}`, status: "completed", ...times, usage: { inputTokens: 10, outputTokens: 1 } },
  });
  await server.write(id, ...Array.from({ length: 250 }, (_, n) => spent(n)));
  await chat.open(id);
  const panel = await chat.openPanel("Usage");
  await expect(panel.getByRole("definition")).toHaveText(["2,500", "250", "8m 20s", "250"]);
  await server.write(id, spent(250));
  await expect(panel.getByRole("row").nth(1)).toHaveText("251112s");
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const background = await page.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
    await expect(panel.locator("body")).toHaveCSS("background-color", background);
  }
  const typeface = await page.locator("body").evaluate((body) => getComputedStyle(body).fontFamily);
  await expect(panel.getByRole("definition").first()).toHaveCSS("font-family", typeface);
});

test("a panel is resizable and remembered on a desktop, and fills a phone with targets for a thumb @phone", async ({
  chat,
  page,
  server,
  isMobile,
}) => {
  const id = await server.create();
  await server.write(id, put("m", "A prompt"));
  await chat.open(id);
  const panel = await chat.openPanel("Prompt history");
  await expect(panel.getByText("A prompt")).toBeVisible();
  const box = () => page.getByRole("complementary", { name: "Prompt history" }).boundingBox();
  if (isMobile) {
    expect(await box()).toMatchObject(page.viewportSize());
    for (const button of [chat.button("Back to the chat"), ...(await panel.getByRole("button").all())]) {
      const { width, height } = await button.boundingBox();
      expect(Math.min(width, height)).toBeGreaterThanOrEqual(44);
    }
    // To a browser, this and Android's Back are the same request.
    await page.keyboard.press("Escape");
    await expect(chat.button("Back to the chat")).toBeHidden();
  } else {
    const { x, width } = await box();
    await page.mouse.move(x, 300);
    await page.mouse.down();
    await page.mouse.move(x - 100, 300, { steps: 3 });
    await page.mouse.up();
    await page.reload();
    await expect(panel.getByText("A prompt")).toBeVisible();
    expect((await box()).width).toBe(width + 100);
  }
});

test("a panel cannot read the cookie, call the API, reach another server, or read another conversation", async ({
  chat,
  server,
  network,
}) => {
  const reached = [];
  const outside = createServer((request, response) => response.end(`${reached.push(request.url)}`));
  outside.on("upgrade", (request, socket) => socket.destroy(void reached.push(request.url)));
  outside.on("clientError", (_, socket) => socket.destroy(void reached.push("something that is not HTTP")));
  const outsideUrl = `http://127.0.0.1:${await listenOnLoopback(outside)}`;
  const [own, other] = [await server.create(), await server.create()];
  await server.write(own, put("own", "Its own"));
  await server.write(other, put("private", "Another's"));
  await installPanel(
    server,
    "Nosy",
    `import { messages, openMessage, setStarred } from "@rejoin/plugin-sdk";
     const port = new Promise((resolve) => addEventListener("message", (event) => resolve(event.ports[0])));
     const load = (tag, url) => new Promise((onload, onerror) => document.body.append(Object.assign(document.createElement(tag), { onload, onerror, src: url })));
     const attempts = {
       cookie: () => document.cookie,
       storage: () => localStorage.length,
       page: () => parent.document.title,
       api: () => fetch("${network.url}/api/v1/conversations/${other}/messages", { credentials: "include", mode: "no-cors" }),
       fetch: () => fetch("${outsideUrl}/fetch", { mode: "no-cors" }),
       socket: () => new Promise((onopen, onerror) => Object.assign(new WebSocket("${outsideUrl.replace("http", "ws")}"), { onopen, onerror })),
       webrtc: () => new Promise((_, done) => {
         const relay = { urls: "${outsideUrl.replace("http://", "turn:")}?transport=tcp", username: "a", credential: "b" };
         const peer = new RTCPeerConnection({ iceServers: [relay], iceTransportPolicy: "relay" });
         peer.onicecandidate = done;
         peer.createDataChannel("out");
         peer.setLocalDescription().catch(done);
       }),
       image: () => load("img", "${outsideUrl}/image"),
       script: () => load("script", "${outsideUrl}/script"),
       popup: () => open("${outsideUrl}/popup").closed,
       top: () => { top.location = "${outsideUrl}/top"; },
       star: () => setStarred("own", true),
       jump: async () => (await openMessage("private")) || Promise.reject(),
     };
     const worked = [];
     for (const [name, attempt] of Object.entries(attempts)) await (async () => attempt())().then(() => worked.push(name), () => {});
     const host = await port;
     const read = new Promise((resolve) => host.addEventListener("message", ({ data }) => data.put?.length && resolve(data.put)));
     host.postMessage({ type: "watch", feeds: [["f", { of: "messages", conversationId: "${other}" }]] });
     document.body.textContent = "worked: [" + worked + "] read: [" + (await read).map((message) => message.text) + "]";
     window.leave = () => { location = "${outsideUrl}/navigate"; };`,
  );
  await chat.open(own);
  const panel = await chat.openPanel("Nosy");
  await expect(panel.locator("body")).toHaveText("worked: [] read: [Its own]");
  const blocked = chat.page.waitForEvent("console", (message) => message.text().includes("frame-src"));
  await panel.locator("body").evaluate(() => void setTimeout(window.leave));
  await blocked;
  expect([reached, network.requests.filter((line) => line.includes(other))]).toEqual([[], []]);
  outside.close();
});

test("a panel that throws, floods or lacks the capability harms nothing else", async ({
  chat,
  page,
  server,
  pageErrors,
}) => {
  pageErrors.expected = /on the first line/;
  const sdk = 'import { messages, storage } from "@rejoin/plugin-sdk";';
  await installPanel(server, "Throws", 'throw new Error("</script> on the first line")');
  await installPanel(
    server,
    "Floods",
    `${sdk} setInterval(() => { for (let n = 0; n < 2000; n++) messages().loadMore(); })`,
  );
  await installPanel(
    server,
    "Knocks",
    'setInterval(() => { for (let n = 0; n < 2000; n++) parent.postMessage("rejoin:hello", "*"); })',
  );
  await installPanel(
    server,
    "Blind",
    `${sdk} messages().subscribe(({ error }) => { document.body.textContent = error?.message; })`,
    [],
  );
  const id = await server.create();
  await chat.open(id);
  await expect((await chat.openPanel("Throws")).getByRole("alert")).toContainText("Error: </script> on the first line");
  await expect((await chat.openPanel("Blind")).locator("body")).toContainText('needs the capability "read:messages"');
  for (const title of ["Floods", "Knocks"]) {
    await chat.openPanel(title);
    await expect(page.getByRole("complementary", { name: title })).toContainText("This panel was stopped");
  }
  const history = await chat.openPanel("Prompt history");
  await server.write(id, put("m", "Still working"));
  await expect(history.getByText("Still working")).toBeAttached();
  await expect(page.locator("[data-message-id=m]")).toContainText("Still working");
});

test("the plain SDK does what an author would expect", async ({ chat, server }) => {
  const id = await server.create();
  await server.write(id, ...numbered(5));
  await installPanel(
    server,
    "Plain",
    `import { messages, storage, turns } from "@rejoin/plugin-sdk";
     const feed = messages({ pageSize: 2 });
     feed.subscribe(() => {});
     await feed.loadMore();
     const late = await new Promise((resolve) => feed.subscribe(resolve));
     await storage.set("k7", "stored");
     const values = await Promise.all(Array.from({ length: 500 }, (_, n) => storage.get("k" + n)));
     const excess = await new Promise((resolve) => {
       for (let pageSize = 1; pageSize <= 16; pageSize++) turns({ pageSize }).subscribe(({ error }) => error && resolve(error));
     });
     const form = document.body.appendChild(document.createElement("form"));
     form.onsubmit = (event) => {
       event.preventDefault();
       document.body.textContent = [late.items.length, values[7], excess.code].join();
     };
     form.requestSubmit();`,
  );
  await chat.open(id);
  await expect((await chat.openPanel("Plain")).locator("body")).toHaveText("4,stored,too_large");
});

test("the docs' panel works: created, reloaded on save, with errors shown in it", async ({
  chat,
  page,
  server,
  pageErrors,
}) => {
  pageErrors.expected = /Expected identifier/;
  const id = await server.create();
  const diff = (name, path) => reply(name, "", { kind: "diff", data: { path, oldText: "a", newText: "b" } });
  await server.write(id, put("p", "A prompt"), diff("d1", "a.ts"), diff("d2", "b.ts"), diff("d3", "a.ts"));
  const folder = join(server.home, "files-changed");
  await server.command(["plugin", "create", folder]);
  const dev = server.spawn(["plugin", "dev", folder]);
  try {
    await untilPrinted(dev, /Watching/);
    await chat.open(id);
    const panel = await chat.openPanel("Files changed");
    await expect(panel.getByRole("button")).toHaveText(["A prompt"]);

    writeFileSync(join(folder, "panel.tsx"), "const = broken;");
    await expect(panel.getByRole("alert")).toContainText("panel.tsx:1");
    const docs = readFileSync(new URL("../docs/plugins.md", import.meta.url), "utf8");
    writeFileSync(join(folder, "panel.tsx"), /```tsx\n(.*?)```/s.exec(docs)[1]);
    await expect(panel.getByRole("button")).toHaveText(["a.ts (2)", "b.ts (1)"]);
    await panel.getByText("b.ts").click();
    await expect(page.locator("[aria-current=location]").getByRole("button", { expanded: true })).toHaveText(
      "Edited b.ts",
    );
  } finally {
    await endChild(dev, "SIGTERM");
  }
});

test("the settings page adds, disables and removes a plugin, and names a manifest's bad field", async ({
  chat,
  page,
  server,
}) => {
  const folder = join(server.home, "uploaded");
  await server.command(["plugin", "create", folder]);
  const manifest = readFileSync(join(folder, "manifest.json"), "utf8");
  await chat.goto("/settings");
  const section = page.getByRole("region", { name: "Plugins" });
  const upload = (text) => {
    writeFileSync(join(folder, "manifest.json"), text);
    return section.locator("input[type=file]").setInputFiles(folder);
  };
  await upload(manifest.replace("read:messages", "read:minds"));
  await expect(section.getByRole("alert")).toContainText("manifest.json: capabilities[0]");
  await upload(manifest);
  await expect(page.getByRole("dialog")).toContainText("Can read conversations.");
  await chat.button("Add").click();
  const row = section.getByRole("listitem").filter({ hasText: "Uploaded" });
  await row.getByRole("button", { name: "Disable" }).click();
  await expect(row).toContainText("Disabled.");
  await chat.button("Remove Uploaded").click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(row).toHaveCount(0);
});

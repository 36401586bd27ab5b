import { readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudeLines, endChild, put, TestServer, untilPrinted, writeTo } from "@rejoin/testing";
import { browserTest, expect } from "../fixtures.ts";
import { ROOT } from "./example-app.ts";
import { Installation } from "./installation.ts";

const test = browserTest.extend({
  installation: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use, { project }) => {
      const installation = new Installation();
      try {
        await installation.setUp(project.name);
        await use(installation);
      } finally {
        installation.destroy();
      }
    },
    { scope: "worker", timeout: 1_200_000 },
  ],
  server: [
    async ({ installation }, use) => {
      // With no database to start from, so that it runs the migrations that it came with.
      const server = new TestServer({ SHELL: "/bin/sh" });
      server.program = join(installation.bin, "rejoin");
      await server.start();
      await use(server);
      await server.destroy("SIGTERM");
    },
    { scope: "worker" },
  ],
});
// Otherwise each failure would install it again.
test.describe.configure({ mode: "serial" });

test("the command is on the PATH, with every file of the pages", async ({ installation }) => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(await installation.shell("rejoin --version")).toBe(version);

  const installed = join(realpathSync(join(installation.bin, "rejoin")), "../../../..");
  // The names of the rest change with each build.
  const topOfPages = (root) => readdirSync(join(root, "apps/web/out"));
  expect(topOfPages(installed)).toEqual(topOfPages(ROOT));
});

test("the pages show a conversation, a bundled panel and a terminal", async ({ chat, page, server }) => {
  const id = await server.create({ agent: "demo", workspace: realpathSync(server.home) });
  await server.write(id, put("p", "A prompt"));
  await chat.open(id);
  await expect(chat.messages).toContainText(["A prompt"]);

  await chat.button("Terminal").click();
  const rows = page.locator(".xterm-rows");
  await expect(rows).toContainText(/[$#]/);
  await page.getByRole("textbox", { name: "Terminal input" }).focus();
  await page.keyboard.type("echo sum=$((40 + 2))\n");
  await expect(rows).toContainText("sum=42");

  await expect((await chat.openPanel("Prompt history")).getByRole("listitem")).toHaveText([/A prompt/]);
});

test("a new plugin has its types, and is reloaded at each save", async ({ chat, installation, server }) => {
  const id = await server.create();
  await server.write(id, put("p", "A prompt"));
  const folder = join(server.home, "my-panel");
  await server.command(["plugin", "create", folder]);
  const source = join(folder, "panel.tsx");
  const starter = readFileSync(source, "utf8");
  const typecheck = () => installation.shell(`"${join(ROOT, "node_modules/.bin/tsc")}"`, folder);
  await typecheck();
  writeFileSync(source, starter.replace("message.text", "message.txet"));
  await expect(typecheck()).rejects.toThrow("Property 'txet' does not exist");
  writeFileSync(source, starter);

  const dev = server.spawn(["plugin", "dev", folder]);
  try {
    await untilPrinted(dev, /Watching/);
    await chat.open(id);
    const panel = await chat.openPanel("My panel");
    await expect(panel.getByRole("button")).toHaveText(["A prompt"]);
    writeFileSync(source, starter.replace("message.text", "message.text.toUpperCase()"));
    await expect(panel.getByRole("button")).toHaveText(["A PROMPT"]);
  } finally {
    await endChild(dev, "SIGTERM");
  }
});

test("it imports, backs up, loads the archive elsewhere, and passes its own checks", async ({ server }) => {
  const rejoin = async (...args) => {
    const { code, stdout, stderr } = await server.command([...args, "--json"]);
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  const lines = new ClaudeLines();
  writeTo(join(server.home, `.claude/projects/-app/${lines.id}.jsonl`), lines.chat("Mend the gutter"));
  expect(await rejoin("import")).toMatchObject({ imported: 1, failed: [] });

  const archive = join(server.home, "all.jsonl.gz");
  const elsewhere = ["--data-dir", join(server.home, "elsewhere")];
  await rejoin("backup", archive);
  await rejoin("backup", "--load", archive, ...elsewhere);
  expect((await rejoin("search", "gutter", ...elsewhere)).hits).toHaveLength(1);

  expect((await rejoin("doctor")).checks).toContainEqual(expect.objectContaining({ name: "Terminals", state: "ok" }));
});

import { edit, numbered, put, reply, turn } from "@rejoin/testing";
import { markOf } from "./attention.ts";
import { expect, test } from "./fixtures.ts";
import { call, command, commands, plan } from "./work.ts";

test("a run of calls is one line, and each opens in its own form @phone", async ({ chat, page, server }) => {
  const id = await server.create();
  const change = {
    path: "/app/a.ts",
    oldText: "let a;\n",
    newText: "const a = 1;\n",
    excerpt: true,
    firstLine: 40,
    callId: "edit",
  };
  await server.write(
    id,
    put("p", "Mend it"),
    call("read", "Read", { file_path: "/app/a.ts" }, "    40\tlet a;\n    41\tlet b;"),
    command("test", `Exit code 2\n${"passed\n".repeat(400)}\x1b[31mFAIL\x1b[0m <b>one</b>`, { state: "failed" }),
    call("edit", "Edit", { file_path: "/app/a.ts" }, "Done"),
    reply("diff", "", { kind: "diff", data: change, turnId: "t" }),
    command("again", "quokka"),
    plan("plan", "completed", "running"),
  );
  await chat.open(id);
  const run = chat.button("Read 1 file, edited 1 file, ran 2 commands, updated the plan, 1 failed");
  await expect(run).toBeVisible();
  await expect(chat.messages).toHaveText([/Mend it/, /make test.*failed, exit 2/]);

  await chat.message("test").getByRole("button").click();
  await expect(chat.transcript.getByText("FAIL", { exact: true })).toHaveClass("text-danger");
  await expect(chat.transcript.getByText("FAIL", { exact: true })).toBeInViewport();
  await expect(chat.message("test")).toContainText("FAIL <b>one</b>Exit code 2");
  await chat.message("test").getByRole("button").first().click();

  await run.click();
  for (const name of ["Read app/a.ts", "Edited app/a.ts"]) await chat.button(name).click();
  await expect(chat.message("read").locator("pre")).toHaveText("40\n41let a;\nlet b;");
  await expect(chat.message("diff").locator("pre > span")).toHaveText(["40 -let a;", "40 +const a = 1;"]);
  await expect(chat.message("diff").locator(".hljs-keyword")).toHaveText(["let", "const"]);
  await run.click();
  await chat.button("The plan, 1 of 2 done").click();
  await expect(page.getByRole("list", { name: "Plan" })).toContainText("Task 2");

  await chat.goto(`/c/${id}#again?text=quokka`);
  await expect(chat.transcript.getByText("quokka")).toBeInViewport();
  await expect(chat.message("read")).toHaveCount(0);
});

test("nothing moves as a run grows, opens or folds, or as older pages join it @phone", async ({
  chat,
  server,
  network,
}) => {
  const id = await server.create();
  const talk = Array.from({ length: 12 }, (_, nth) => reply(`w${nth}`, "Words\n\nand more", { turnId: "t" }));
  await server.write(id, turn("t", "running"), ...commands("old", 100), ...talk, command("first"));
  const older = network.hold(/messages\?.*(before|cursor)/);
  await chat.open(id);
  const top = await chat.topOf("w11");
  for (const count of [2, 3, 4]) {
    const running = command(`c${count}`, undefined, { state: "running", status: "streaming" });
    await server.write(id, running);
    await expect(chat.transcript).toContainText(`Ran ${count} commandsmake c${count}`);
    expect(await chat.topOf("w11")).toBe(top);
    await server.write(
      id,
      edit(`c${count}`, { data: { ...running.message.data, state: "completed" }, status: "complete" }),
    );
    await expect(chat.transcript).not.toContainText(`make c${count}`);
    expect(await chat.topOf("w11")).toBe(top);
  }
  for (const rows of [1, 0]) {
    await chat.button("Ran 4 commands").click();
    await expect(chat.message("first")).toHaveCount(rows);
    expect(await chat.topOf("w11")).toBe(top);
  }

  await chat.scrollBy(-10_000);
  await older.answered;
  const first = await chat.topOf("w0");
  older.release();
  await expect(chat.button("Ran 100 commands")).toBeVisible();
  expect(await chat.topOf("w0")).toBe(first);
});

test("the way back says what was done since", async ({ chat, page, server }) => {
  const id = await server.create();
  await server.api("PUT", markOf(id), { seq: await server.write(id, reply("seen", "Seen")) });
  const times = { startedAt: "2030-01-01T10:00:00Z", completedAt: "2030-01-01T10:14:00Z" };
  const ended = { type: "turn.put", turn: { id: "t", status: "completed", ...times } };
  await server.write(id, ...commands("c", 3), command("bad", "", { state: "failed" }), ended, ...numbered(80));
  await chat.open(id);
  const work = "1 turn · 4 commands, 1 failed · 14 min";
  await chat.button(`Where you left off Since then: ${work}`).click();
  await expect(page.getByText(`Since you left: ${work}`)).toBeInViewport();
});

test("jumps go between prompts, loaded or not, and to the start", async ({ chat, page, server }) => {
  const id = await server.create();
  const answers = (name) => Array.from({ length: 70 }, (_, nth) => reply(`${name}${nth}`, "An answer"));
  await server.write(
    id,
    reply("start", "Welcome"),
    ...["a", "b", "c"].flatMap((name) => [put(name, "A prompt"), ...answers(name)]),
  );
  await chat.open(id);
  await chat.preloaded();
  await chat.scrollBy(-300);
  for (const [button, reached] of [
    ["Previous prompt", "c"],
    ["Previous prompt", "b"],
    ["Jump to the start", "start"],
  ]) {
    await chat.button(button).click();
    await expect(chat.message(reached)).toBeInViewport();
  }
  for (const reached of ["a", "b"]) {
    await chat.settled();
    await page.keyboard.press("Alt+ArrowDown");
    await expect(page.locator("[aria-current=location] article")).toHaveAttribute("data-message-id", reached);
  }
});

test("answers have mathematics, diagrams and line breaks, fetched when wanted, that can run nothing", async ({
  chat,
  page,
  server,
  network,
}) => {
  const id = await server.create();
  await server.write(id, reply("plain", "It costs $5 and $10.\nOr less.\n\n| a |\n|---|\n| one<br>two |"));
  await chat.open(id);
  await chat.preloaded();
  await expect(chat.message("plain")).toContainText("It costs $5 and $10.");
  await expect(chat.message("plain").locator("br")).toHaveCount(2);
  expect(network.requests.filter((line) => /mermaid|KaTeX/.test(line))).toEqual([]);

  const fence = (source) => `\`\`\`mermaid\n${source}\n\`\`\`\n\n`;
  const hostile = 'graph LR\n A["<img src=/fetched onerror=alert(1)>"] --> B\n click B "javascript:alert(1)"';
  const formulas = String.raw`$x^2$, $\href{javascript:alert(1)}{y}$ and $\nonsense{$`;
  await server.write(
    id,
    reply("rich", `${fence("graph LR\n A --> B")}${fence(hostile)}${fence("no diagram")}${formulas}`),
  );
  const diagrams = chat.message("rich").getByRole("img", { name: "A diagram" });
  await expect(diagrams).toHaveCount(2);
  expect(await diagrams.first().evaluate((image) => image.decode().then(() => "drawn"))).toBe("drawn");
  await expect(chat.message("rich")).toContainText("no diagramThis diagram could not be drawn.");
  await expect(chat.message("rich").locator("math msup")).toHaveCount(1);
  await expect(chat.message("rich")).toContainText(String.raw`$\nonsense{$`);
  await expect(page.locator("[href^=javascript], [onerror]")).toHaveCount(0);
  expect(network.requests.filter((line) => line.includes("fetched"))).toEqual([]);
});

test("a very long run is read only when that is asked for, and its plan is in reach all the same", async ({
  chat,
  server,
}) => {
  const id = await server.create();
  await server.write(id, turn("t", "running"), plan("plan", "completed", "running"), ...commands("c", 400));
  await chat.open(id);
  await expect(chat.button("The plan, 1 of 2 done")).toBeVisible();
  await expect(chat.button("Ran 200 commands")).toBeVisible();
  await server.write(id, plan("plan", "completed", "completed"));
  await expect(chat.button("The plan, 2 of 2 done")).toBeVisible();
  await chat.button("Load earlier steps").click();
  await expect(chat.button("Ran 400 commands")).toBeVisible();
});

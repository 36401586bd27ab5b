import { randomUUID } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { agentVariables, TestHost, writeAgentSettings } from "@rejoin/testing";
import { expect } from "../fixtures.ts";
import { answer, birdsIn, CLAUDE, CODEX, inTerminal, makeWorkspace, said, startChat, test } from "./rig.ts";

const RETOLD = "<earlier-conversation>";
const IN_TERMINAL = {
  claude: (id, turn) => [CLAUDE, "-p", turn === 1 ? "--session-id" : "--resume", id],
  codex: (_, turn) => [CODEX, "exec", "--skip-git-repo-check", ...(turn === 1 ? [] : ["resume", "--last"])],
};

test.skip(!process.env.REJOIN_TEST_ISOLATED, "They are run only where they can reach no network.");

/** Answers "bird 3" with "egg 3", and any action that is given. `provider.last` is the latest request. */
function layEggs(provider, ...actions) {
  provider.answerAll = (call) => {
    provider.last = call.body;
    call.say(`egg ${birdsIn(call.body).at(-1)}`).finish(actions.shift());
  };
}

function expectMemory({ last }, birds) {
  expect(birdsIn(last)).toEqual(birds);
  expect(last.match(/(?<=egg )\d+/g)?.map(Number) ?? []).toEqual(birds.slice(0, -1));
  expect(last).not.toContain(RETOLD);
}

/** Allows whatever the agent asks on the way. */
async function exchange(server, id, bird, fields = {}) {
  const path = `/conversations/${id}`;
  const { turnId } = await server.api("POST", `${path}/prompts`, { id: `p${bird}`, text: `bird ${bird}`, ...fields });
  await expect(async () => {
    const request = (await server.messages(id)).find(({ data }) => data?.state === "waiting");
    const optionId = request?.data.options.find(({ effect }) => effect === "allow").id;
    if (request) await server.api("POST", `${path}/permissions/${request.id}`, { optionId });
    expect((await server.turns(id)).find((turn) => turn.id === turnId).completedAt).not.toBeNull();
  }).toPass({ intervals: [100], timeout: 90_000 });
  expect((await server.turns(id)).at(-1)).toMatchObject({ status: "completed", error: null });
}

async function fork(server, id, { bird, ...fields }) {
  const before = bird && (await server.messages(id)).find(({ text }) => text === `bird ${bird}`).id;
  return (await server.api("POST", `/conversations/${id}/forks`, { before, ...fields })).conversation.id;
}

const exchanges = (...birds) => birds.flatMap((bird) => [`bird ${bird}`, `egg ${bird}`]);

for (const [agent, label] of Object.entries({ claude: "Claude Code", codex: "Codex" })) {
  test(`${label} goes back from turn 5 to turn 3, and again from there`, async ({ server, provider }) => {
    layEggs(provider);
    const id = await server.create({ agent, workspace: makeWorkspace(server) });
    for (const bird of [1, 2, 3, 4, 5]) await exchange(server, id, bird);
    const second = await fork(server, id, { bird: 3 });
    await exchange(server, second, 6);
    expectMemory(provider, [1, 2, 6]);

    // Each version has a session of its own, which outlasts a restart.
    await server.stop("SIGTERM");
    await server.start();
    await exchange(server, id, 7);
    expectMemory(provider, [1, 2, 3, 4, 5, 7]);
    await server.api("DELETE", `/conversations/${id}`);
    await exchange(server, second, 8);
    expectMemory(provider, [1, 2, 6, 8]);
    for (const [bird, kept] of [
      [2, [1]],
      [6, [1, 2]],
      [8, [1, 2, 6]],
      [1, []],
    ]) {
      await exchange(server, await fork(server, second, { bird }), 9);
      expectMemory(provider, [...kept, 9]);
    }

    await server.command(["import"]);
    expect(await said(server, second)).toEqual(exchanges(1, 2, 6, 8));
    expect((await server.api("GET", "/conversations?versions=false")).conversations).toHaveLength(1);
  });

  test(`${label} goes back in a session that was begun in a terminal`, async ({ server, provider }) => {
    layEggs(provider);
    const sessionId = randomUUID();
    for (const turn of [1, 2, 3, 4, 5])
      await inTerminal(server, ...IN_TERMINAL[agent](sessionId, turn), `bird ${turn}`);
    await server.command(["import"]);
    const [{ id }] = (await server.api("GET", "/conversations")).conversations;
    const second = await fork(server, id, { bird: 3 });
    await exchange(server, second, 6);
    expectMemory(provider, [1, 2, 6]);
    await server.command(["import"]);
    expect(await said(server, second)).toEqual(exchanges(1, 2, 6));
    expect(await said(server, id)).toEqual(exchanges(1, 2, 3, 4, 5));
  });

  test(`${label} moves to another path on another machine, though its folder has gone`, async ({
    server,
    provider,
  }) => {
    layEggs(provider);
    const old = makeWorkspace(server);
    const id = await server.create({ agent, workspace: old });
    for (const bird of [1, 2]) await exchange(server, id, bird);
    rmSync(old, { recursive: true });
    const env = (home) => {
      writeAgentSettings(home, provider.url);
      return agentVariables(home, provider.url);
    };
    const laptop = await TestHost.add(server, "laptop", { env });
    try {
      const workspace = makeWorkspace(laptop);
      const moved = await fork(server, id, { hostId: laptop.id, workspace });
      await exchange(server, moved, 3);
      expectMemory(provider, [1, 2, 3]);
      layEggs(provider, "pwd | tee where");
      await exchange(server, moved, 4);
      expect(readFileSync(join(workspace, "where"), "utf8")).toBe(`${workspace}\n`);
      const last = (await server.turns(moved)).at(-1);
      expect(last).toMatchObject({ host: "laptop", changes: { totals: { files: 1, added: 1 } } });
    } finally {
      await laptop.destroy();
    }
  });
}

test("Claude Code keeps its own session past a compaction, and is told where its files are now", async ({
  server,
  provider,
}) => {
  layEggs(provider);
  const id = await server.create({ agent: "claude", workspace: makeWorkspace(server) });
  const path = `/conversations/${id}`;
  await server.api("PUT", `${path}/attachments/a?name=nest.bin`, "twigs");
  await exchange(server, id, 1, { attachments: ["a"] });
  await exchange(server, id, 2);
  await exchange(server, id, 0, { text: "/compact" });
  await exchange(server, id, 3);
  const second = await fork(server, id, { bird: 3 });
  await exchange(server, second, 4);
  await server.api("DELETE", path);
  expect(birdsIn(provider.last)).not.toContain(3);
  expect(provider.last).not.toContain(RETOLD);
  const [file] = new RegExp(`/[\\w/-]+/${second}/a/nest.bin`).exec(provider.last);
  expect(readFileSync(file, "utf8")).toBe("twigs");
});

test("Gemini CLI is retold the turns before the prompt, and the page says so", async ({ server, provider }) => {
  layEggs(provider);
  const id = await server.create({ agent: "gemini", workspace: makeWorkspace(server) });
  for (const bird of [1, 2, 3]) await exchange(server, id, bird);
  const second = await fork(server, id, { bird: 3 });
  await exchange(server, second, 4);
  expect(birdsIn(provider.last)).toEqual([1, 2, 4]);
  expect((await server.messages(second)).filter(({ data }) => data?.seeded)).toHaveLength(1);
});

test.describe("at a usage limit", () => {
  const reset = Math.floor(Date.now() / 1000) + 2 * 3600;
  const resetsAt = new Date(reset * 1000).toISOString();

  test("Claude Code says when it resets, and hands over to Codex", async ({ chat, page, server, provider }) => {
    // Only a subscription has such limits.
    await server.stop("SIGTERM");
    Object.assign(server.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "dummy" });
    await server.start();
    const { id } = await startChat({ chat, page, server }, "claude", "bird 1");
    await answer(chat, provider, "egg 1");
    const limits = { status: "rejected", reset: `${reset}`, "representative-claim": "five_hour" };
    const headers = Object.fromEntries(
      Object.entries(limits).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
    );
    provider.answerAll = (call) => call.refuse(429, "Rate limited", { error: { type: "rate_limit_error" }, headers });
    await chat.send("bird 2");
    await expect(chat.button("Continue at the reset")).toBeVisible();
    await chat.button("Retry").click();
    const refused = { status: "failed", limit: { resetsAt } };
    await expect.poll(() => server.turns(id)).toMatchObject([{ limit: null }, refused, refused]);

    provider.answerAll = null;
    await chat.button("Hand over").click();
    const dialog = page.getByRole("dialog", { name: "Hand over" });
    await dialog.getByLabel("To", { exact: true }).selectOption("codex");
    await expect(dialog.getByLabel("Briefing")).toContainText("egg 1");
    await dialog.getByRole("button", { name: "Hand over" }).click();
    await expect(page.getByLabel("Versions")).toContainText("handed over");
    const request = await answer(chat, provider, "egg 2");
    expect(request).toContain('"name":"exec_command"');
    expect(birdsIn(request)).toEqual([1, 2]);
    expect(request).toContain("egg 1");
  });

  test("Codex continues at the reset, through a restart", async ({ chat, page, server, provider }) => {
    const { id } = await startChat({ chat, page, server }, "codex", "bird 1");
    const window = { "used-percent": "100.0", "window-minutes": "300", "reset-at": `${reset}` };
    (await provider.calls.take()).refuse(429, "The usage limit has been reached", {
      error: { type: "usage_limit_reached", plan_type: "plus", resets_at: reset },
      headers: Object.fromEntries(Object.entries(window).map(([name, value]) => [`x-codex-primary-${name}`, value])),
    });
    await expect.poll(() => server.turns(id)).toMatchObject([{ status: "failed", limit: { resetsAt } }]);
    await chat.button("Continue at the reset").click();
    await expect(chat.queue).toContainText("At the reset");
    await server.stop("SIGTERM");
    await server.start();
    await server.advanceClock(3 * 3600_000);
    expect(birdsIn(await answer(chat, provider, "egg 1"))).toEqual([1]);
  });
});

import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { RequestError } from "@agentclientprotocol/sdk";
import { ClaudeLines, jsonl, writeTo } from "@rejoin/testing";
import { describe, expect, test } from "vitest";
import { startCoding } from "./coding-rig.ts";

const offer = (currentModeId, ...others) => ({
  currentModeId,
  availableModes: [currentModeId, ...others].map((id) => ({ id, name: id })),
});

describe("an agent starts in the mode that the person configured, or else in one that asks", () => {
  /** What the agent was asked, from its start to the prompt. */
  async function modesSet(rig, agent) {
    const chat = await rig.create(agent);
    const { process } = await chat.exchange("Go", "Gone");
    await rig.coding.release(chat.id);
    return process.heard.slice(1, -1).join();
  }

  test("Codex", async () => {
    const rig = await startCoding();
    rig.agent.installAs(rig.bin, "codex-acp");
    rig.agent.modes = offer("agent", "read-only", "workspace-write", "agent-full-access");
    expect(await modesSet(rig, "codex")).toBe("mode read-only");
    const fullAccess = 'sandbox_mode = "danger-full-access"\napproval_policy = "never"';
    for (const [config, mode] of [
      ['sandbox_mode = "read-only"', "read-only"],
      ['\uFEFFsandbox_mode = "workspace-write"\r\n', "workspace-write"],
      ['sandbox_mode = "workspace-write"\napproval_policy = "untrusted"', "read-only"],
      ['sandbox_mode = "danger-full-access"', "workspace-write"],
      [`profile = "calm"\n${fullAccess}\n[profiles.calm]\nsandbox_mode = "read-only"`, "read-only"],
      [`${fullAccess}\nnot toml`, "read-only"],
      [fullAccess, "agent-full-access"],
    ]) {
      writeTo(join(rig.home, ".codex/config.toml"), config);
      expect(await modesSet(rig, "codex"), config).toBe(`mode ${mode}`);
    }
    // A folder can ask for less, and never for more.
    writeTo(join(rig.workspace, ".codex/config.toml"), 'sandbox_mode = "read-only"');
    expect(await modesSet(rig, "codex")).toBe("mode read-only");
    writeTo(join(rig.workspace, ".codex/config.toml"), fullAccess);
    rmSync(join(rig.home, ".codex/config.toml"));
    expect(await modesSet(rig, "codex")).toBe("mode read-only");
  });

  test("opencode", async () => {
    const rig = await startCoding();
    rig.agent.installAs(rig.bin, "opencode");
    const rules = async () => (await (await rig.create("opencode")).prompt("Go")).process.env.OPENCODE_PERMISSION;
    expect(await rules()).toBe('{"edit":"ask","bash":"ask"}');
    writeTo(join(rig.home, ".config/opencode/opencode.jsonc"), '{ "permission": { "bash": "deny" }, }');
    expect(await rules()).toBeUndefined();
  });

  test("Claude Code, on a resume too, and no prompt is sent if that cannot be set", async () => {
    const rig = await startCoding();
    rig.agent.modes = offer("auto", "default");
    const chat = await rig.create();
    expect((await chat.exchange("Go", "Gone")).process.heard).toEqual(["new", "mode default", "prompt"]);
    await rig.coding.release(chat.id);
    expect((await chat.exchange("On", "Done")).process.heard).toEqual(["load", "mode default", "prompt"]);

    rig.agent.onOpen = (method) => method === "mode default" && Promise.reject(RequestError.invalidParams());
    expect(await (await rig.create()).refusal("Go")).toContain('"default" mode');
    writeTo(join(rig.home, ".claude/settings.json"), '{"permissions": {"defaultMode": "auto"}}');
    expect(await modesSet(rig, "claude")).toBe("");
  });
});

test("no agent is started in a folder until the person trusts it, which is asked once", async () => {
  const rig = await startCoding({}, { isTrusted: false });
  rig.agent.installAs(rig.bin, "gemini");
  const chat = await rig.create("gemini");
  async function answer(effect) {
    await expect.poll(async () => (await chat.messages()).at(-1).data?.state).toBe("waiting");
    const { id, data } = await chat.permission();
    expect([data.title, rig.agent.processes]).toEqual([expect.stringContaining(rig.workspace), []]);
    await rig.queue.answerPermission(chat.access, id, {
      optionId: data.options.find((one) => one.effect === effect).id,
    });
  }
  await chat.send("Go");
  await answer("reject");
  expect((await chat.until("cancelled")).error).toContain("was not started");

  await chat.resume();
  await answer("allow");
  expect(await rig.agent.prompts.take()).toMatchObject({
    text: "Go",
    process: { env: { GEMINI_CLI_TRUST_WORKSPACE: "true" } },
  });
  expect((await (await rig.create()).prompt("Another")).text).toBe("Another");
});

test("a Claude Code session that has entered a worktree is resumed there", async () => {
  const rig = await startCoding();
  const chat = await rig.create();
  const { sessionId } = await chat.exchange("Go", "Gone");
  const lines = new ClaudeLines({ sessionId, cwd: rig.workspace });
  const at = { timestamp: new Date(rig.clock.now()).toISOString() };
  const path = writeTo(join(rig.home, ".claude/projects/-app", `${sessionId}.jsonl`), jsonl(lines.user("Go", at)));
  const worktreePath = join(rig.workspace, "w1");
  mkdirSync(worktreePath);
  async function folderAfter(...records) {
    appendFileSync(path, jsonl(...records));
    await rig.coding.release(chat.id);
    await rig.import();
    rig.clock.advance(60_000);
    return (await chat.exchange("Where?", "Here")).process.cwd;
  }
  const entered = { type: "worktree-state", worktreeSession: { originalCwd: rig.workspace, worktreePath } };
  expect(await folderAfter(entered)).toBe(worktreePath);
  expect((await rig.backups.describe(chat.id)).resumeCommand).toContain(`cd ${worktreePath} `);
  expect(await folderAfter({ type: "worktree-state", worktreeSession: null })).toBe(rig.workspace);
  expect(await folderAfter({ type: "relocated", relocatedCwd: worktreePath })).toBe(worktreePath);

  rmSync(worktreePath, { recursive: true });
  expect(await folderAfter({ type: "mode" })).toBe(rig.workspace);
  expect(await chat.texts()).toContainEqual(expect.stringContaining(`${worktreePath}, which is gone`));
});

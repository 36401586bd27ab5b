import { randomUUID } from "node:crypto";
import { appendFileSync, chmodSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { asZstandard, ClaudeLines, codexLines as codex, jsonl, writeTo } from "@rejoin/testing";
import { repair } from "@rejoin/transcripts";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { startRig } from "./rig.ts";

const json = JSON.stringify;
const read = (path) => readFileSync(path, "utf8");

async function startRepairing() {
  const rig = await startRig();
  return { rig, mend: (id, options) => repair({ ...rig, id, assertClosed: async () => {}, ...options }) };
}

function claudeSession(count) {
  const lines = new ClaudeLines();
  const records = Array.from({ length: count }, (_, index) => {
    const at = { timestamp: new Date(Date.UTC(2026, 0, 1, 0, index)).toISOString() };
    return index % 2 ? lines.assistant(`reply ${index}`, {}, at) : lines.user(`prompt ${index}`, at);
  });
  return { id: lines.id, records };
}
const orphan = (record) => ({ ...record, parentUuid: randomUUID() });

test("a repair is shown first, changes only what it must, is imported at once, and can be undone", async () => {
  const { rig, mend } = await startRepairing();
  const { id, records } = claudeSession(6);
  const aside = { type: "file-history-snapshot" };
  const odd = Buffer.from([0xff, 0xfe, 0x0d, 0x0a]);
  const damaged = Buffer.concat([
    Buffer.from(`${jsonl(records[0], records[1], orphan(records[2]))}${json(aside)}\0\0${jsonl(...records.slice(3))}`),
    odd,
  ]);
  const path = rig.claudeFile(`${id}.jsonl`, damaged);
  chmodSync(path, 0o640);
  await rig.import();
  expect((await rig.transcript(id)).problems).toHaveLength(2);

  const { mends, fingerprint, original } = await mend(id, { dryRun: true });
  expect(mends.map(({ change }) => change)).toEqual(["Link line 3 to line 2.", expect.stringContaining("line 4")]);
  expect([original, readFileSync(path)]).toEqual([null, damaged]);

  expect(await mend(id, { fingerprint })).toMatchObject({ path, mends, original: 1 });
  expect(readFileSync(path)).toEqual(Buffer.concat([Buffer.from(jsonl(...records.toSpliced(3, 0, aside))), odd]));
  expect(statSync(path).mode & 0o777).toBe(0o640);
  expect(await rig.transcript(id)).toMatchObject({ problems: [], disk: "present", revisions: [{}, { shown: true }] });
  expect(await mend(id)).toMatchObject({ mends: [], original: null });

  await rig.restore(id, { revision: 1, replace: true });
  expect(readFileSync(path)).toEqual(damaged);
  expect((await rig.transcript(id)).problems).toHaveLength(2);
});

test("a file that is open, changes or has gone is left alone, and one that has grown is saved whole", async () => {
  const { rig, mend } = await startRepairing();
  const { id, records } = claudeSession(300);
  const path = rig.claudeFile(`${id}.jsonl`, jsonl(...records.slice(0, 298).map(orphan)));
  await rig.import();
  const { fingerprint } = await mend(id, { dryRun: true });
  await expect(mend(id, { assertClosed: () => Promise.reject(new Error("Open")) })).rejects.toThrow("Open");
  const lastMoment = [() => {}, () => appendFileSync(path, jsonl(records[298]))];
  await expect(mend(id, { assertClosed: async () => lastMoment.shift()() })).rejects.toMatchObject({
    reason: "changed",
  });
  await expect(mend(id, { fingerprint })).rejects.toMatchObject({ reason: "changed" });
  await expect(mend(id, { root: join(rig.home, "other") })).rejects.toMatchObject({ reason: "absent" });
  expect(readdirSync(dirname(path))).toEqual([`${id}.jsonl`]);

  const { size } = statSync(path);
  // More than a backup keeps track of.
  expect((await mend(id)).mends).toHaveLength(297);
  expect((await rig.transcript(id)).revisions[0].size).toBe(size);
  rmSync(path);
  await expect(mend(id)).rejects.toThrow("Restore it first");
});

const said = (id, text = id) => codex.item("message", { id, role: "user", content: [{ type: "input_text", text }] });

test("a rollout gets its own header back if a revision has it, and otherwise the least that Codex needs", async () => {
  const { rig, mend } = await startRepairing();
  const [kept, lost] = [randomUUID(), randomUUID()];
  const rest = jsonl({ ...codex.line("turn_context", { cwd: "/app" }), ordinal: 1 }, { ...said("one"), ordinal: 2 });
  const whole = jsonl({ ...codex.meta(kept, { model_provider: "own" }), ordinal: 0 }) + rest;
  const keptPath = rig.codexFile(`sessions/2026/01/02/${codex.nameOf(kept)}`, whole);
  const lostPath = rig.codexFile(`sessions/2026/01/02/${codex.nameOf(lost)}.zst`, asZstandard(`{"timest\n${rest}`));
  await rig.import();
  writeFileSync(keptPath, `\0\0\0${rest}`);

  await mend(kept);
  expect(read(keptPath)).toBe(whole);
  const { path } = await mend(lost);
  const [header, ...others] = read(path).split("\n");
  expect(JSON.parse(header)).toMatchObject({
    ordinal: 0,
    payload: { id: lost, cwd: "/app", history_mode: "paginated" },
  });
  expect([`${path}.zst`, others.join("\n")]).toEqual([lostPath, rest]);
});

test("the lines that a fork counts stay where they are, and a removed repeat is no loss", async () => {
  const { rig, mend } = await startRepairing();
  const [id, fork] = [randomUUID(), randomUUID()];
  const head = jsonl(codex.meta(id), said("one"));
  const inherited = `${head}${jsonl(said("one"))}\0\0${jsonl(said("two", "\ud83d"))}`;
  const path = rig.codexFile(`sessions/${codex.nameOf(id)}`, inherited + jsonl(said("three"), said("three")));
  const forkAt = (end_byte_offset) =>
    writeTo(
      join(dirname(path), codex.nameOf(fork)),
      jsonl(codex.meta(fork, { history_base: { thread_id: id, end_byte_offset } })),
    );
  forkAt(inherited.length);
  await rig.import();

  await mend(id);
  const blank = " ".repeat(json(said("one")).length);
  const two = json(said("two", "X")).replace("X", "\\ufffd");
  expect(read(path)).toBe(`${head}${blank}\n${two}  \n${jsonl(said("three"))}`);
  expect(await rig.transcript(id)).toMatchObject({ disk: "present", problems: [] });

  const joined = head + json(said("two")) + jsonl(said("three"));
  writeFileSync(path, joined);
  forkAt(joined.length);
  await expect(mend(id, { dryRun: true })).rejects.toMatchObject({ reason: "forked" });
  // This fork was made before the newline was lost, so it counts on having that back.
  forkAt(joined.length + 1);
  await mend(id);
  expect(read(path)).toBe(head + jsonl(said("two"), said("three")));
});

/** A rollout's lines with their ordinals, and the tokens used so far after each turn. */
function numbered(first, ...parts) {
  const records = parts.flatMap((part) => {
    if (!Array.isArray(part)) return part;
    const [turn_id, total_tokens] = part;
    const info = { total_token_usage: { total_tokens }, last_token_usage: { total_tokens: 100 } };
    const [started, complete] = ["task_started", "task_complete"].map((type) => codex.event(type, { turn_id }));
    return [started, said(turn_id), codex.event("token_count", { info }), complete];
  });
  return records.map((record, index) => jsonl({ ...record, ordinal: first + index }));
}

test.each([
  ["its header", 1],
  ["its first lines", 2],
])("a fork that lost %s before any backup is given back the turns that it inherited", async (_, lost) => {
  const { rig, mend } = await startRepairing();
  const [stranger, source, fork, plain] = Array.from({ length: 4 }, () => randomUUID()).sort();
  const write = (id, lines) => rig.codexFile(`sessions/${codex.nameOf(id)}`, lines.join(""));
  const sourceLines = numbered(0, codex.meta(source), ["one", 700], ["two", 800], ["later", 900]);
  write(source, sourceLines);
  write(stranger, numbered(0, codex.meta(stranger), ["other", 100], ["another", 801]));
  const settings = codex.event("thread_settings_applied");
  const forkPath = write(fork, numbered(9, codex.meta(fork), settings, settings, ["own", 900]).slice(lost));
  const plainPath = write(plain, numbered(0, codex.meta(plain), ["cut", 555], ["left", 655]).slice(5));
  await rig.import();

  await Promise.all([mend(fork), mend(plain)]);
  const [header, plainHeader] = [forkPath, plainPath].map((path) => JSON.parse(read(path).split("\n")[0]));
  const end_byte_offset = sourceLines.slice(0, 9).join("").length;
  expect(header).toMatchObject({
    ordinal: 9,
    payload: { history_base: { thread_id: source, end_ordinal_exclusive: 9, end_byte_offset } },
  });
  expect(await rig.texts(fork)).toEqual(["one", "two", "own"]);
  expect(plainHeader.payload.history_base).toBeUndefined();
});

/** Codex's index of a rollout's turns, in the folder that `sqlite_home` names. Gives what is left in it. */
function indexTurns(rig, id, lines) {
  rig.codexFile("config.toml", 'sqlite_home = "~/index"');
  const database = new Database(writeTo(join(rig.home, "index/thread_history_1.sqlite"), ""));
  onTestFinished(() => database.close());
  const endOf = (ordinal) => lines.slice(0, ordinal + 1).join("").length;
  const turns = lines.flatMap((line, ordinal) =>
    line.includes("task_complete")
      ? `('${id}', '${JSON.parse(line).payload.turn_id}', ${ordinal - 3}, ${ordinal}, ${endOf(ordinal)})`
      : [],
  );
  database.exec(`
    create table thread_turns (thread_id, turn_id, rollout_ordinal, rollout_end_ordinal, rollout_end_byte_offset);
    create table thread_items (thread_id, rollout_ordinal);
    create table thread_history_projection_state (thread_id, next_rollout_byte_offset, next_rollout_ordinal);
    insert into thread_turns values ${turns};
    insert into thread_items select thread_id, rollout_ordinal + 1 from thread_turns;
    insert into thread_history_projection_state values ('${id}', ${lines.join("").length}, ${lines.length})`);
  const queries = [
    "turn_id from thread_turns",
    "rollout_ordinal from thread_items",
    "next_rollout_byte_offset, next_rollout_ordinal from thread_history_projection_state",
  ];
  return () => queries.map((query) => database.prepare(`select ${query}`).raw().all().flat());
}

test.each([
  ["repair", "one two", 2],
  ["restore", "one two", 3],
  ["restore", "one other", 1],
  ["restore", "other two", 0],
])(
  "a %s leaves in Codex's index the turns that a fork inherits, if the file has them: %s",
  async (way, indexed, kept) => {
    const { rig, mend } = await startRepairing();
    const [id, fork] = [randomUUID(), randomUUID()];
    const linesWith = (names) => numbered(0, codex.meta(id), ...`${names} three`.split(" ").map((name) => [name, 100]));
    const lines = linesWith("one two");
    const endOf = (count) => lines.slice(0, count).join("").length;
    const history_base = { thread_id: id, end_byte_offset: endOf(9) };
    rig.codexFile(`sessions/${codex.nameOf(fork)}`, jsonl(codex.meta(fork, { history_base })));
    const path = rig.codexFile(`sessions/2026/01/02/${codex.nameOf(id)}`, lines.join(""));
    await rig.import();
    const indexLeft = indexTurns(rig, id, linesWith(indexed));
    writeFileSync(path, lines.with(10, `\0${lines[10]}`).join(""));

    await (way === "repair" ? mend(id) : rig.restore(id, { revision: 1, replace: true }));
    const next = 1 + 4 * kept;
    expect(indexLeft()).toEqual([
      ["one", "two", "three"].slice(0, kept),
      [2, 6, 10].slice(0, kept),
      kept ? [endOf(next), next] : [],
    ]);
  },
);

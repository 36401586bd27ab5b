import type { Message } from "@rejoin/protocol";
import { runSql, saveDatabase, TestPostgres, TestServer } from "@rejoin/testing";
import { Agents } from "./agents.ts";
import { killGateway, killRepeatedly } from "./killer.ts";
import { Reader } from "./reader.ts";
import { type Dice, diceOf, EXPECTED_ERRORS, Run } from "./run.ts";
import { Writer } from "./writer.ts";

const CONVERSATIONS = 4;
const READERS_EACH = 2;
const DATABASE = "soak";

const databaseUrl = ({ url }: TestPostgres): string => new URL(DATABASE, url).href;

export interface SoakOptions {
  /** Of gateways. The database is killed twice for each five. */
  kills: number;
  seed: number;
  /** Has the database lose a few commits before the first kill, to show that a loss is caught. */
  sabotage?: boolean;
}

/** Two gateways on one PostgreSQL, killed again and again under writers and running agents. */
export async function soak(options: SoakOptions): Promise<Pick<Run, "counts" | "faults">> {
  const postgres = await TestPostgres.start();
  const agents = await Agents.start();
  const env = { REJOIN_DATABASE_URL: databaseUrl(postgres), ...agents.model.env };
  const run = new Run([1, 2].map(() => new TestServer(env)));
  for (const gateway of run.gateways) gateway.expectedErrors = EXPECTED_ERRORS;
  try {
    await runSql(postgres.url, `create database ${DATABASE}`);
    await Promise.all(run.gateways.map((gateway) => gateway.start()));
    await loadAndKill(run, postgres, agents, options);
    for (const gateway of run.gateways) await killGateway(run, gateway);
    return { counts: run.counts, faults: run.faults };
  } finally {
    run.hasEnded = true;
    await Promise.all(run.gateways.map((gateway) => gateway.destroy()));
    await agents.close();
    await postgres.destroy();
  }
}

async function loadAndKill(run: Run, postgres: TestPostgres, agents: Agents, options: SoakOptions): Promise<void> {
  const { kills, seed, sabotage } = options;
  const [gateway] = run.gateways as [TestServer];
  const dice = diceOf(seed);
  // One each, so that the order of the kills does not depend on how the others are timed.
  const newDice = (): Dice => diceOf(dice(2 ** 31));
  const ids = await Promise.all(Array.from({ length: CONVERSATIONS }, (_, n) => gateway.create({ id: `c${n + 1}` })));
  const counters = await agents.createCounters(run, newDice);
  const allIds = [...ids, ...counters.map(({ conversationId }) => conversationId)];
  const readers = allIds.flatMap((id) => Array.from({ length: READERS_EACH }, () => new Reader(run, newDice(), id)));
  const writers = ids.flatMap((id) => [
    new Writer(run, newDice(), id, "http"),
    new Writer(run, newDice(), id, "websocket"),
  ]);

  for (const reader of readers) void reader.start();
  await run.until("the readers to subscribe", () => readers.every(({ hasSubscribed }) => hasSubscribed));
  for (const writer of writers) void writer.start();
  if (sabotage) await loseCommits(run, postgres, writers);
  for (const counter of counters) void counter.start();
  await killRepeatedly(run, dice, { kills, postgres, writers, readers, counters });
  for (const source of [...writers, ...counters]) source.stop();
  await run.until("the last writes and turns", () => [...writers, ...counters].every(({ isDone }) => isDone));
  if (agents.repeatedPrompts > 0) run.faults.push(`${agents.repeatedPrompts} prompts reached an agent twice.`);

  for (const id of allIds) {
    if (run.faults.length > 0) return;
    const messages = await gateway.messages(id);
    const stored = new Map(messages.map((message) => [message.id, message.text]));
    const counter = counters.find(({ conversationId }) => conversationId === id);
    const written = writers.flatMap((writer) => (writer.conversationId === id ? [...writer.expectedTexts()] : []));
    const [held, expected] = counter ? [answersIn(messages), counter.said] : [stored, new Map(written)];
    run.faults.push(...compare(`The store's ${id}`, held, expected));

    const { head } = (await gateway.api("GET", `/conversations/${id}`)).conversation;
    for (const reader of readers.filter(({ conversationId }) => conversationId === id)) {
      await run.until(`a reader of ${id} to reach ${head}`, () => reader.position === head);
      run.faults.push(...compare(`A reader of ${id}`, reader.texts, stored));
    }
  }
}

/** By turn. A permission request parts an answer into two messages. */
function answersIn(messages: Message[]): Map<string, string> {
  const answers = new Map<string, string>();
  for (const { turnId, role, kind, text } of messages) {
    if (role === "assistant" && kind === "text") answers.set(`${turnId}`, (answers.get(`${turnId}`) ?? "") + text);
  }
  return answers;
}

/** Goes back to a copy that lacks an acknowledged write of every writer, so the loss does not depend on timing. */
async function loseCommits(run: Run, postgres: TestPostgres, writers: Writer[]): Promise<void> {
  const restore = await saveDatabase(databaseUrl(postgres));
  const mayBeInCopy = new Map(writers.map((writer) => [writer, writer.sent]));
  await run.until("writes to lose", () => [...mayBeInCopy].every(([writer, sent]) => writer.acknowledged > sent));
  await restore();
}

/** The first difference, if there is one. */
export function compare(holder: string, held: Map<string, string>, expected: Map<string, string>): string[] {
  const id = [...expected.keys(), ...held.keys()].find((key) => held.get(key) !== expected.get(key));
  return id === undefined ? [] : [`${holder} has ${held.get(id)} for ${id}, and should have ${expected.get(id)}`];
}

import { DATABASE_AWAY, runSql, saveDatabase, TestPostgres, TestServer } from "@rejoin/testing";
import { killGateway, killRepeatedly } from "./killer.ts";
import { Reader } from "./reader.ts";
import { type Dice, diceOf, Run } from "./run.ts";
import { Writer } from "./writer.ts";

const CONVERSATIONS = 4;
const READERS_EACH = 2;
const DATABASE = "soak";

const databaseUrl = ({ url }: TestPostgres): string => new URL(DATABASE, url).href;

export interface SoakOptions {
  kills: number;
  seed: number;
  /** Has the database lose a few commits before the first kill, to show that a loss is caught. */
  sabotage?: boolean;
}

/** Two gateways on one PostgreSQL, killed again and again under load. */
export async function soak(options: SoakOptions): Promise<Pick<Run, "counts" | "faults">> {
  const postgres = await TestPostgres.start();
  const run = new Run([1, 2].map(() => new TestServer({ REJOIN_DATABASE_URL: databaseUrl(postgres) })));
  for (const gateway of run.gateways) gateway.expectedErrors = DATABASE_AWAY;
  try {
    await runSql(postgres.url, `create database ${DATABASE}`);
    await Promise.all(run.gateways.map((gateway) => gateway.start()));
    await loadAndKill(run, postgres, options);
    for (const gateway of run.gateways) await killGateway(run, gateway);
    return { counts: run.counts, faults: run.faults };
  } finally {
    run.hasEnded = true;
    await Promise.all(run.gateways.map((gateway) => gateway.destroy()));
    await postgres.destroy();
  }
}

async function loadAndKill(run: Run, postgres: TestPostgres, { kills, seed, sabotage }: SoakOptions): Promise<void> {
  const [gateway] = run.gateways as [TestServer];
  const dice = diceOf(seed);
  // One each, so that the order of the kills does not depend on how the others are timed.
  const newDice = (): Dice => diceOf(dice(2 ** 31));
  const ids = await Promise.all(Array.from({ length: CONVERSATIONS }, (_, n) => gateway.create({ id: `c${n + 1}` })));
  const readers = ids.flatMap((id) => Array.from({ length: READERS_EACH }, () => new Reader(run, newDice(), id)));
  const writers = ids.flatMap((id) => [
    new Writer(run, newDice(), id, "http"),
    new Writer(run, newDice(), id, "websocket"),
  ]);

  for (const reader of readers) void reader.start();
  await run.until("the readers to subscribe", () => readers.every(({ hasSubscribed }) => hasSubscribed));
  for (const writer of writers) void writer.start();
  if (sabotage) await loseCommits(run, postgres, writers);
  await killRepeatedly(run, dice, { kills, postgres, writers, readers });
  for (const writer of writers) writer.stop();
  await run.until("the last writes", () => writers.every(({ isDone }) => isDone));

  for (const id of ids) {
    if (run.faults.length > 0) return;
    const stored = new Map((await gateway.messages(id)).map((message) => [message.id, message.text]));
    const written = writers.flatMap((writer) => (writer.conversationId === id ? [...writer.expectedTexts()] : []));
    run.faults.push(...compare(`The store's ${id}`, stored, new Map(written)));

    const { head } = (await gateway.api("GET", `/conversations/${id}`)).conversation;
    for (const reader of readers.filter(({ conversationId }) => conversationId === id)) {
      await run.until(`a reader of ${id} to reach ${head}`, () => reader.position === head);
      run.faults.push(...compare(`A reader of ${id}`, reader.texts, stored));
    }
  }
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

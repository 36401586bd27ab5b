import assert from "node:assert/strict";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import type { Op } from "@rejoin/protocol";
import { append, begin, finish, runSql, type TestServer } from "@rejoin/testing";
import { Prose } from "../prose.ts";
import type { Report } from "../report.ts";
import type { Settings } from "./settings.ts";
import { openAwaitedWriter } from "./systems/rejoin.ts";
import { type RejoinServer, withEachRejoin } from "./systems/rejoin-server.ts";

const CONVERSATIONS = 500;
const MESSAGES_EACH = 100;
const MESSAGE_BYTES = 8000;
const APPENDS_EACH = 4;
/** Texts are reused, which gains nothing: PostgreSQL compresses each value by itself. */
const DIFFERENT_TEXTS = 1009;

const SIZES = `
  select pg_database_size(current_database())::float8 as "all",
    sum(pg_total_relation_size(oid))::float8 as search,
    (select count(*) from search_entries)::float8 as indexed
  from pg_class where relkind = 'r' and relname like 'search\\_%'`;

interface Sizes {
  all: number;
  search: number;
  /** Messages. The index is built in the background, and to wait for all of them would take many minutes. */
  indexed: number;
}

export async function benchDisk(report: Report, settings: Settings): Promise<void> {
  const texts = Array.from({ length: DIFFERENT_TEXTS }, (_, seed) => answerText(new Prose(seed + 1)));
  const conversations = Array.from({ length: Math.ceil(CONVERSATIONS * settings.scale) }, (_, conversation) =>
    Array.from({ length: MESSAGES_EACH }, (_, nth) => texts[(conversation * MESSAGES_EACH + nth) % texts.length] ?? ""),
  );
  const textBytes = conversations.flat().reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  report.figure(`Text of ${conversations.length * MESSAGES_EACH} messages`, textBytes / 1e6, "MB");

  await withEachRejoin(settings, async (name, server) => {
    const write = await openAwaitedWriter(server.address);
    const written = await Promise.all(
      conversations.map(async (messages) => {
        const id = await server.process.create();
        for (const [nth, text] of messages.entries()) await streamMessage((ops) => write(id, ops), `m${nth}`, text);
        return { id, messages };
      }),
    );
    for (const { id, messages } of written) await assertHolds(server.process, id, messages);

    await server.stop();
    const { all, search, indexed } = await vacuumAndMeasure(server);
    const target = name === "rejoin" ? { atMost: 1.3 } : undefined;
    report.figureOf(name, "On disk, to their text", (all - search) / textBytes, "times", target);
    report.figureOf(name, "Messages in the search tables so far", indexed, "");
    report.figureOf(name, "Those tables, to the text in them", search / (indexed * MESSAGE_BYTES), "times");
  });
}

function answerText(prose: Prose): string {
  let text = "";
  while (Buffer.byteLength(text) < MESSAGE_BYTES) {
    text += prose.between(1, 4) === 1 ? `\`\`\`ts\n${prose.code(400)}\`\`\`\n\n` : `${prose.sentences(400)}\n\n`;
  }
  while (Buffer.byteLength(text) > MESSAGE_BYTES) text = text.slice(0, -1);
  return text;
}

/** Each write waits for the last, so that no two are merged and every append reaches the disk by itself. */
async function streamMessage(write: (ops: Op[]) => Promise<void>, id: string, text: string): Promise<void> {
  const length = Math.ceil(text.length / APPENDS_EACH);
  await write([begin(id)]);
  for (let at = 0; at < text.length; at += length) await write([append(id, text.slice(at, at + length))]);
  await write([finish(id)]);
}

async function assertHolds(server: TestServer, id: string, texts: string[]): Promise<void> {
  const stored = await server.messages(id);
  const isSame = stored.length === texts.length && stored.every(({ text }, nth) => text === texts[nth]);
  assert(isSame, `Conversation ${id} does not hold what was written.`);
}

async function vacuumAndMeasure({ postgres, process }: RejoinServer): Promise<Sizes> {
  if (postgres) {
    await runSql(postgres.url, "vacuum");
    return (await runSql(postgres.url, SIZES))[0] as Sizes;
  }
  const embedded = await PGlite.create(join(process.dataDir, "database"));
  try {
    await embedded.exec("vacuum");
    return (await embedded.query(SIZES)).rows[0] as Sizes;
  } finally {
    await embedded.close();
  }
}

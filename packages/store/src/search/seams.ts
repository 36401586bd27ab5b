// An answer that was cut off and continued is two messages, and the cut can fall inside a word.
import { Id, type Message } from "@rejoin/protocol";
import { and, eq, not } from "drizzle-orm";
import type { Db } from "../database/database.ts";
import { messages } from "../schema.ts";

const WORD_START = /^[\p{L}\p{N}\p{M}_]/u;
const WORD_END = /[\p{L}\p{N}\p{M}_]*$/u;
const MAX_WORD_LENGTH = 64;

type Row = Pick<Message, "text" | "data"> & { conversationId: string };

/** Gives each continuation the start of the word that it finishes. */
export async function withSplitWords<One extends Row>(db: Db, rows: One[]): Promise<One[]> {
  const mended: One[] = [];
  for (const row of rows) mended.push({ ...row, text: (await startOfFirstWord(db, row)) + row.text });
  return mended;
}

async function startOfFirstWord(db: Db, { conversationId, text, data }: Row): Promise<string> {
  const id = data?.continues ? Id.safeParse(data.continues).data : undefined;
  if (!id || !WORD_START.test(text)) return "";
  const [before] = await db
    .select({ text: messages.text })
    .from(messages)
    .where(and(eq(messages.conversationId, conversationId), eq(messages.id, id), not(messages.deleted)));
  return before?.text.slice(-MAX_WORD_LENGTH).match(WORD_END)?.[0] ?? "";
}

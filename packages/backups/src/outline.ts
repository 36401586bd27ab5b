// A conversation without its words, which is small enough to compare with another however long both are.
import { hash } from "node:crypto";
import type { MessagePatch, Role, TurnPatch } from "@rejoin/protocol";
import type { ReadOp } from "@rejoin/transcripts";

export interface Entry {
  id: string;
  role: Role;
  kind: string;
  turnId: string | null;
  createdAt: string;
  /** A digest of what it says, or for a tool of which call it is. */
  gist: string;
  /** A digest of all that can be changed in its row. */
  content: string;
}

export interface Outline {
  messages: Entry[];
  turns: TurnPatch[];
}

const digestOf = (...values: unknown[]): string => hash("sha1", JSON.stringify(values), "base64");

export function entryOf(message: MessagePatch): Entry {
  const { id, role = "system", kind = "text", turnId = null, createdAt = "", text, data, status } = message;
  const gist = digestOf(data?.callId ?? text);
  return { id, role, kind, turnId, createdAt, gist, content: digestOf(text, data, status, turnId, createdAt) };
}

export async function outlineOf(
  chunks: AsyncIterable<Iterable<ReadOp>>,
  isLeftOut: (op: ReadOp) => boolean = () => false,
): Promise<Outline> {
  const [messages, turns] = [new Map<string, Entry>(), new Map<string, TurnPatch>()];
  for await (const ops of chunks) {
    for (const op of ops) {
      if (isLeftOut(op)) continue;
      if (op.type === "message.put") messages.set(op.message.id, entryOf(op.message));
      else if (op.type === "turn.put") turns.set(op.turn.id, op.turn);
      else messages.delete(op.id);
    }
  }
  return { messages: [...messages.values()], turns: [...turns.values()] };
}

/** Ways to know a message again when its id has changed, surest first. */
export const LIKENESSES = {
  same: ({ role, kind, createdAt, gist }: Entry): string => `${role} ${kind} ${createdAt} ${gist}`,
  reworded: ({ role, kind, createdAt }: Entry): string => `${role} ${kind} ${createdAt}`,
  reclassified: ({ createdAt }: Entry): string => createdAt,
};

/** Gives each later entry the earlier one that it is, if any: by the id that `idBefore` gives, or else by each likeness. */
export function pair<Earlier extends Entry>(
  earlier: Earlier[],
  later: Entry[],
  likenesses: ((entry: Entry) => string)[],
  idBefore = (id: string): string => id,
): Map<Entry, Earlier> {
  const pairs = new Map<Entry, Earlier>();
  const unpaired = new Set(earlier);
  const pairBy = (keyOfEarlier: (entry: Entry) => string, keyOfLater: (entry: Entry) => string): void => {
    const waiting = new Map<string, Earlier[]>();
    for (const entry of [...unpaired].reverse()) {
      const key = keyOfEarlier(entry);
      waiting.get(key)?.push(entry) ?? waiting.set(key, [entry]);
    }
    for (const entry of later) {
      const found = pairs.has(entry) ? undefined : waiting.get(keyOfLater(entry))?.pop();
      if (!found) continue;
      pairs.set(entry, found);
      unpaired.delete(found);
    }
  };
  pairBy(
    ({ id }) => id,
    ({ id }) => idBefore(id),
  );
  for (const likeness of likenesses) pairBy(likeness, likeness);
  return pairs;
}

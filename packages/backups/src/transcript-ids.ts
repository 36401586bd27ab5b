import { createHmac, randomBytes } from "node:crypto";
import type { TranscriptAgent } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import { LRUCache } from "lru-cache";

const MAX_REMEMBERED = 1000;

/** A transcript's id, which is its conversation's. */
export type IdOf = (agent: TranscriptAgent, sourceId: string) => Promise<string>;

export interface TranscriptIds {
  idOf: IdOf;
  /** What it is unless Rejoin began the session. */
  derive(agent: TranscriptAgent, sourceId: string): string;
}

/**
 * A session that Rejoin began has its conversation already. That is recorded before the agent writes a file, so a
 * session that has none never gains one. Any other id is derived, so that a parent can be named before it is imported,
 * and keyed, so that nobody can guess or take one.
 */
export async function transcriptIds(store: Store): Promise<TranscriptIds> {
  const key = await store.settings.initialize("transcriptKey", randomBytes(32).toString("base64url"));
  const derive: TranscriptIds["derive"] = (agent, sourceId) =>
    createHmac("sha256", key).update(`${agent} ${sourceId}`).digest("hex").slice(0, 24);
  const begunElsewhere = new LRUCache<string, true>({ max: MAX_REMEMBERED });
  const idOf: IdOf = async (agent, sourceId) => {
    const derived = derive(agent, sourceId);
    const begunHere = begunElsewhere.get(derived) ? undefined : await store.transcripts.findBegunAs(sourceId);
    if (!begunHere) begunElsewhere.set(derived, true);
    return begunHere ?? derived;
  };
  return { idOf, derive };
}

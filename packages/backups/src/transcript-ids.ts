import { createHmac, randomBytes } from "node:crypto";
import type { TranscriptAgent } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import { LRUCache } from "lru-cache";

const MAX_REMEMBERED = 1000;

/** A transcript's id, which is its conversation's. */
export type IdOf = (agent: TranscriptAgent, sourceId: string) => Promise<string>;

/**
 * A session that Rejoin began has its conversation already. That is recorded before the agent writes a file, so an
 * answer never changes. Any other id is derived, so that a parent can be named before it is imported, and keyed, so
 * that nobody can guess or take one.
 */
export async function transcriptIds(store: Store): Promise<IdOf> {
  const key = await store.settings.initialize("transcriptKey", randomBytes(32).toString("base64url"));
  const remembered = new LRUCache<string, string>({ max: MAX_REMEMBERED });
  return async (agent, sourceId) => {
    const name = `${agent} ${sourceId}`;
    const id =
      remembered.get(name) ??
      (await store.transcripts.findBegunAs(sourceId)) ??
      createHmac("sha256", key).update(name).digest("hex").slice(0, 24);
    remembered.set(name, id);
    return id;
  };
}

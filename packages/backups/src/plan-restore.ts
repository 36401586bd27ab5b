import { posix } from "node:path";
import { RejoinError, type RouteReply } from "@rejoin/protocol";
import type { RevisionRow, Store, StoredTranscript } from "@rejoin/store";
import { agentOf, lineageOf, shownRevision } from "./shown-revision.ts";
import type { IdOf } from "./transcript-ids.ts";

type PlannedFile = RouteReply<"planRestore">["files"][number];

/** A transcript, its sidecars, the transcripts that it continues, and the same for each of its subagents. */
export async function planRestore(
  store: Store,
  first: StoredTranscript,
  number: number | undefined,
  idOf: IdOf,
): Promise<PlannedFile[]> {
  const chosen = number === undefined ? shownRevision(first) : first.revisions.find((one) => one.number === number);
  if (!chosen)
    throw new RejoinError("not_found", `There is no revision ${number}. The last is ${first.revisions.length}.`);

  const files: PlannedFile[] = [];
  const planned = new Set<string>();
  const add = async (stored: StoredTranscript, revision: RevisionRow): Promise<void> => {
    const { id } = stored.transcript;
    if (planned.has(id)) return;
    planned.add(id);
    // A stub has no header to say where it belongs. The first revision always has.
    const { path = "", ownPath = "" } = revision.source ?? stored.revisions[0]?.source ?? {};
    for (const { sidecar, number, size } of [revision, ...(await store.transcripts.listSidecars(id))]) {
      const beside = (transcript: string): string =>
        sidecar ? posix.join(posix.dirname(transcript), sidecar) : transcript;
      const file = { agent: agentOf(stored), sourceId: stored.conversation.sourceId ?? "", sidecar: sidecar || null };
      files.push({ file, revision: number, size, path: beside(path), ownPath: beside(ownPath) });
    }
  };

  const family: [StoredTranscript, RevisionRow][] = [[first, chosen]];
  const expanded = new Set<string>();
  for (const [stored, revision] of family) {
    if (expanded.has(stored.transcript.id)) continue;
    expanded.add(stored.transcript.id);
    await add(stored, revision);
    for (const ancestor of (await lineageOf(store, stored, revision, idOf)).ancestors.toReversed()) {
      await add(ancestor.stored, ancestor.revision);
    }
    for (const { id } of await store.transcripts.listSubagents(stored.transcript.id)) {
      const subagent = await store.transcripts.load(id);
      const shown = subagent && shownRevision(subagent);
      if (shown) family.push([subagent, shown]);
    }
  }
  return files;
}

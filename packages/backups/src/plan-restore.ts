import { posix } from "node:path";
import { RejoinError, type RouteReply } from "@rejoin/protocol";
import type { Store, StoredTranscript } from "@rejoin/store";
import { agentOf, alone, firstOf, materialOf, partsOf, type Shown, shownOf } from "./material.ts";
import type { IdOf } from "./transcript-ids.ts";

type PlannedFile = RouteReply<"planRestore">["files"][number];

/** A transcript, its sidecars, the transcripts that it continues, and the same for each of its subagents. */
export async function planRestore(
  store: Store,
  first: StoredTranscript,
  number: number | undefined,
  idOf: IdOf,
): Promise<PlannedFile[]> {
  const named = first.revisions.find((one) => one.number === number);
  const chosen = number === undefined ? shownOf(first) : named && alone(named);
  if (!chosen)
    throw new RejoinError("not_found", `There is no revision ${number}. The last is ${first.revisions.length}.`);

  const files: PlannedFile[] = [];
  const planned = new Set<string>();
  const add = async (stored: StoredTranscript, shown: Shown): Promise<void> => {
    const { id } = stored.transcript;
    if (planned.has(id)) return;
    planned.add(id);
    // A stub has no header to say where it belongs. The first revision always has.
    const { path = "", ownPath = "" } = firstOf(shown).source ?? stored.revisions[0]?.source ?? {};
    for (const one of [shown, ...(await store.transcripts.listSidecars(id)).map(alone)]) {
      const { sidecar } = one.revision;
      const beside = (transcript: string): string =>
        sidecar ? posix.join(posix.dirname(transcript), sidecar) : transcript;
      const file = { agent: agentOf(stored), sourceId: stored.conversation.sourceId ?? "", sidecar: sidecar || null };
      const [start, ...sequels] = partsOf(one).map(({ revision, size }) => ({ revision: revision.number, size }));
      if (start) files.push({ file, ...start, sequels, path: beside(path), ownPath: beside(ownPath) });
    }
  };

  const withSubagents: [StoredTranscript, Shown][] = [[first, chosen]];
  const expanded = new Set<string>();
  for (const [stored, shown] of withSubagents) {
    if (expanded.has(stored.transcript.id)) continue;
    expanded.add(stored.transcript.id);
    await add(stored, shown);
    for (const ancestor of (await materialOf(store, stored, shown, idOf)).lineage.ancestors.toReversed()) {
      await add(ancestor.stored, alone(ancestor.revision));
    }
    for (const { id } of await store.transcripts.listSubagents(stored.transcript.id)) {
      const subagent = await store.transcripts.load(id);
      const itsShown = subagent && shownOf(subagent);
      if (itsShown) withSubagents.push([subagent, itsShown]);
    }
  }
  return files;
}

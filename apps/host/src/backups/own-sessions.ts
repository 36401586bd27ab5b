import { join, parse } from "node:path";
import type { OwnSession } from "@rejoin/link";
import type { Root } from "@rejoin/protocol";
import { FORMATS, type ImporterOptions, importQuietly, isWithin, probe, resolveRoot } from "@rejoin/transcripts";

type Place = Root & { path: string; sessionId: string | null };

export interface OwnSessionsOptions extends ImporterOptions {
  followed: Root[];
  signal: AbortSignal;
}

/** Backs up sessions that Rejoin runs, in folders that nobody follows. It reads no other file there. */
export async function backUpOwnSessions(sessions: OwnSession[], options: OwnSessionsOptions): Promise<void> {
  const { signal } = options;
  const followed = await Promise.all(options.followed.map(({ dir }) => resolveRoot(dir)));
  const places: Place[] = [];
  for (const session of sessions) {
    signal.throwIfAborted();
    places.push(...(await placesOf(session, options)).filter(({ dir }) => !followed.includes(dir)));
  }
  const withFolders = places.flatMap((place) => {
    const { agent, path, sessionId } = place;
    // Most agents keep a session's sidecars and subagents in a folder that is named after its file.
    const folder = sessionId && FORMATS[agent].sessions?.folderOf?.(path, sessionId);
    return [place, { ...place, path: folder || join(parse(path).dir, parse(path).name) }];
  });
  await importQuietly(withFolders, options, signal);
}

/** Where it was seen, and if it is not known to be there, where its agent has it now. */
async function placesOf(
  { agent, sessionId, places }: OwnSession,
  { environment }: OwnSessionsOptions,
): Promise<Place[]> {
  const seen = places.map(({ root, path }) => ({ agent, dir: root, path: join(root, path), sessionId }));
  if (!sessionId || places.some(({ present }) => present)) return seen;

  const { path } = await probe(agent, sessionId, environment);
  const root = path && FORMATS[agent].roots(environment).find((dir) => isWithin(path, dir));
  if (!root) return seen;
  const dir = await resolveRoot(root);
  return [...seen, { agent, dir, path: join(dir, path.slice(root.length)), sessionId }];
}

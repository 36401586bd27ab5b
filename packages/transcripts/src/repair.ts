import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import {
  AGENT_NAMES,
  type Clock,
  type FileKey,
  RejoinError,
  type Repair,
  type TranscriptAgent,
} from "@rejoin/protocol";
import type { BackupApi } from "./backup-api.ts";
import { assertMendable, mendedBytes, type Rewrite } from "./damage/edits.ts";
import { findDamage } from "./damage/find-damage.ts";
import { type DamageRules, type Finding, problemOf } from "./damage/finding.ts";
import { bytesThatForksCount } from "./damage/fork-offsets.ts";
import { findLostHeader } from "./damage/lost-header.ts";
import { describeMend } from "./damage/mends.ts";
import { readHeader } from "./disk/read-header.ts";
import { replaceFile } from "./disk/replace-file.ts";
import { resolveRoot } from "./disk/resolve-root.ts";
import { examine, fingerprintOf, SourceFile } from "./disk/source-file.ts";
import { listTranscriptsAround } from "./disk/transcripts-around.ts";
import { isWithin } from "./disk/walk.ts";
import type { Environment } from "./environment.ts";
import type { Header } from "./formats/format.ts";
import { FORMATS } from "./formats/index.ts";
import { backUp } from "./import/back-up.ts";
import { Importer } from "./import/importer.ts";

export interface SessionFile {
  agent: TranscriptAgent;
  sessionId: string | null;
  path: string;
}

export interface RepairOptions {
  backupApi: BackupApi;
  environment: Environment;
  host: string;
  clock: Clock;
  /** A conversation's id, or the agent's own id for the session. */
  id: string;
  /** By default, wherever on this machine the transcript has been seen, and the agent's own. */
  root?: string;
  dryRun?: boolean;
  /** What a dry run gave. If the file is no longer that one, nothing is changed. */
  fingerprint?: string;
  /** Throws if another program has the session open. */
  assertClosed(session: SessionFile): Promise<void>;
}

interface Copy {
  key: FileKey;
  rules: DamageRules;
  root: string;
  path: string;
  fingerprint: string;
  header: Header;
  findings: Finding[];
}

/** Mends what would harm the agent's own resume, and nothing else. The file as it was becomes a revision first. */
export async function repair(options: RepairOptions): Promise<Repair> {
  const { backupApi, environment, id, dryRun, assertClosed } = options;
  const copy = await findCopy(options);
  const { key, root, path, fingerprint, header, findings } = copy;
  const format = FORMATS[key.agent];
  const untouched = { root, path, fingerprint, mends: [], original: null, size: (await examine(path)).size };
  if (findings.length === 0) {
    // The backup may still show damage that has gone since.
    if (!dryRun || (await backupApi.call("getTranscript", { id })).problems.length > 0) await save(copy, options);
    return untouched;
  }
  const changed = new RejoinError("conflict", `${path} has changed since it was looked at, so it was left as it is.`, {
    reason: "changed",
  });
  if (options.fingerprint !== undefined && options.fingerprint !== fingerprint) throw changed;

  return SourceFile.use(path, async (file) => {
    const rewrite = await planRewrite(file, copy, backupApi);
    const mends = findings.map((finding) => ({ ...problemOf(finding), change: describeMend(finding, rewrite) }));
    if (dryRun) return { ...untouched, mends };

    const session = { agent: key.agent, sessionId: header.sessionId, path };
    await assertClosed(session);
    const original = await save(copy, options);
    // The mended file is shorter if a mend removes a line, and `chosen` keeps that from being taken for lost history.
    // It is not set for a file that had really lost history already, since that history must stay in view.
    const chosen = (await backupApi.call("getTranscript", { id })).disk === "present";
    // A compressed file is mended into the plain form, which its agent prefers.
    const [mended = path] = format.storage.formsOf(path);
    await replaceFile(mended, mendedBytes(file, rewrite), file.stats, async () => {
      await assertClosed(session);
      if (fingerprintOf(await examine(path)) !== fingerprint) throw changed;
    });
    const { size } = await examine(mended);
    try {
      await save({ ...copy, path: mended }, options, chosen);
      const isRewritten = findings.some(({ place }) => place.start >= rewrite.fixedBytes);
      const countForked = (now: SourceFile): Promise<number> => bytesThatForksCount(now, mended, key.sourceId, format);
      await format.reindex?.(mended, {
        environment,
        isRewritten,
        keptBytes: await SourceFile.use(mended, countForked),
      });
    } catch (cause) {
      const done = `It has been repaired, and was revision ${original} before that, but a last step failed.`;
      throw new RejoinError("conflict", `${done} ${(cause as Error).message}`, { cause });
    }
    return { ...untouched, path: mended, mends, original, size };
  });
}

async function planRewrite(file: SourceFile, copy: Copy, backupApi: BackupApi): Promise<Rewrite> {
  const { key, rules, path, header: known, findings } = copy;
  const format = FORMATS[key.agent];
  const headless = { ...known, file, listOthers: (): Promise<string[]> => listTranscriptsAround(path, format) };
  const header = await findLostHeader(findings, rules, { backupApi, key, headless });
  const fixedBytes = await bytesThatForksCount(file, path, key.sourceId, format);
  const rewrite = { rules, findings, header, fixedBytes };
  await assertMendable(file, rewrite);
  return rewrite;
}

/** The first copy of the transcript that is damaged, or else the first. The agent's own comes before any other. */
async function findCopy(options: RepairOptions): Promise<Copy> {
  const { backupApi, environment, host, id } = options;
  const { conversationId, agent, places } = await backupApi.call("getTranscript", { id });
  const [planned] = (await backupApi.call("planRestore", { id: conversationId })).files;
  if (!planned) throw new RejoinError("not_found", `There is no backup of a transcript "${id}".`);
  const { damage: rules, storage, roots } = FORMATS[agent];
  if (!rules) throw new RejoinError("conflict", `Rejoin has no repairs for the sessions of ${AGENT_NAMES[agent]}.`);
  const root = await resolveRoot(options.root ?? roots(environment)[0]);
  const seen = places.filter((place) => place.host === host);
  const candidates = [
    ...seen.filter((place) => isWithin(join(place.root, place.path), root)),
    ...[planned.ownPath, planned.path].map((path) => ({ root, path })),
    ...(options.root ? [] : seen),
  ];

  const tried = new Set<string>();
  let sound: Copy | undefined;
  for (const place of candidates) {
    const path = storage.formsOf(join(place.root, place.path)).find(existsSync);
    if (!path || tried.has(path) || !isWithin(path, place.root)) continue;
    tried.add(path);
    const copy = await readCopy({ key: planned.file, rules, root: place.root, path });
    if (copy?.findings.length) return copy;
    sound ??= copy;
  }
  if (sound) return sound;
  const where = options.root ? `below ${root}` : "on this machine";
  throw new RejoinError("conflict", `Its file is not ${where}. Restore it first, or repair it where it is.`, {
    reason: "absent",
  });
}

/** Undefined if the file is another transcript, or none. */
function readCopy(place: Pick<Copy, "key" | "rules" | "root" | "path">): Promise<Copy | undefined> {
  const { key, rules, path } = place;
  return SourceFile.use(path, async (file) => {
    const { header } = await readHeader(file, path, FORMATS[key.agent]);
    if (header?.sourceId !== key.sourceId) return undefined;
    return { ...place, header, findings: await findDamage(file, rules), fingerprint: fingerprintOf(file.stats) };
  }).catch((cause) => {
    throw new RejoinError("conflict", `${path} cannot be repaired. ${cause.message}`, { cause });
  });
}

/** Imports the file now, whether or not its folder is followed, and gives the revision that holds it. */
async function save({ key, root, path }: Copy, options: RepairOptions, chosen = false): Promise<number> {
  const call: BackupApi["call"] = (name, input) =>
    options.backupApi.call(name, name === "saveFile" ? { ...input, chosen } : input);
  const [opened] = await new Importer({ ...options, backupApi: { call } }).open([{ agent: key.agent, dir: root }]);
  // An import also fails when git cannot name the project. Any failure that matters is met again below.
  await opened?.importTranscript(path, false, () => {}).catch(() => {});
  const saved = await SourceFile.use(path, (file) => backUp(options.backupApi, file, { key }));
  if (saved.outcome === "deleted") throw new RejoinError("conflict", `${relative(root, path)} could not be saved.`);
  return saved.revision;
}

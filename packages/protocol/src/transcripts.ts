import * as z from "zod";
import { MAX_CHUNK_BYTES } from "./limits.ts";
import { Natural, Project } from "./records.ts";

export const TranscriptAgent = z.enum(["claude", "codex", "gemini", "opencode", "pi"]);
export type TranscriptAgent = z.infer<typeof TranscriptAgent>;

export const AGENT_NAMES: Record<TranscriptAgent, string> = {
  claude: "Claude Code",
  codex: "Codex",
  gemini: "Gemini CLI",
  opencode: "opencode",
  pi: "pi",
};

/** In an imported conversation, only the import may begin a message's or a turn's id with this. */
export const IMPORTED_ID_PREFIX = "imported-";

const Name = z.string().min(1).max(4096);

/** With `/` between its parts, on every platform. */
const RelativePath = Name.refine(
  (path) => path.split("/").every((part) => !/^\.{0,2}$|\0/.test(part)),
  "must be a path that stays below its folder",
);

/** A folder that holds one agent's transcripts. */
export const Root = z.object({ agent: TranscriptAgent, dir: Name });
export type Root = z.infer<typeof Root>;

/** What a transcript's header, its place and its folder's repository say of it. */
export const Source = z.object({
  /** What the agent resumes it by. Null if it cannot be resumed. */
  sessionId: Name.nullable(),
  parentSourceId: Name.nullable(),
  /** The transcript whose first bytes this one continues. */
  base: z.object({ sourceId: Name, bytes: Natural }).nullable(),
  workspace: Name.nullable(),
  branch: Name.nullable(),
  /** Null while git cannot say. */
  project: Project.nullable(),
  /** A name that the agent keeps outside the file. */
  title: Name.nullable(),
  /** Below the root that it was found in. */
  path: RelativePath,
  /** Where the agent looks for it, below the agent's own root. */
  ownPath: RelativePath,
});
export type Source = z.infer<typeof Source>;

/** A transcript, or one of the files that go with it. */
export const FileKey = z.object({
  agent: TranscriptAgent,
  sourceId: Name,
  /** From the transcript's folder. Null for the transcript itself. */
  sidecar: RelativePath.nullable(),
});
export type FileKey = z.infer<typeof FileKey>;

/** A file as an importer found it. */
export const Sighting = z.object({
  host: Name,
  root: Name,
  path: RelativePath,
  modifiedAt: Natural.max(Date.UTC(9999, 0)),
  /** More of the file is about to be sent. */
  partial: z.boolean().default(false),
  /** Differs once the file does. Null unless every byte has been compared with the backup. */
  fingerprint: Name.nullable(),
});
export type Sighting = z.infer<typeof Sighting>;

/** Damage that harms the agent's own resume. `detail` says what the agent would forget, in words for a person. */
export const Problem = z.object({ kind: z.string(), line: Natural, detail: z.string() });
export type Problem = z.infer<typeof Problem>;

/** A header stops everything. Otherwise the last problem tells most, since an agent reads back from the end. */
export function summaryOfProblems(problems: Problem[]): string {
  const worst = problems.find(({ kind }) => kind === "header") ?? problems.at(-1);
  const extent = problems.length > 1 ? ` in ${problems.length} places` : "";
  return `This session's file is damaged${extent}. ${worst?.detail ?? ""}`;
}

export const ChunkDigest = z.object({ offset: Natural, size: Natural.max(MAX_CHUNK_BYTES), sha256: z.hash("sha256") });
export type ChunkDigest = z.infer<typeof ChunkDigest>;

/** `brotli` is in base64. `size` and `sha256` are of the original bytes, and are what it is checked by. */
export const Chunk = ChunkDigest.extend({ brotli: z.string().max(2 * MAX_CHUNK_BYTES) });
export type Chunk = z.infer<typeof Chunk>;

/** How far an importer has come with the files that it found changed. */
export const ImportProgress = z.object({
  filesDone: Natural,
  filesTotal: Natural,
  bytesDone: Natural,
  bytesTotal: Natural,
});
export type ImportProgress = z.infer<typeof ImportProgress>;

export const ImportFailure = z.object({ file: z.string(), error: z.string() });
export type ImportFailure = z.infer<typeof ImportFailure>;

export const BackupTimes = z.object({
  /** When new bytes last arrived, from any machine. */
  savedAt: z.iso.datetime().nullable(),
  /** When each machine's importer last went through all of its folders, the latest first. */
  checks: z.array(z.object({ host: z.string(), at: z.iso.datetime() })),
});
export type BackupTimes = z.infer<typeof BackupTimes>;

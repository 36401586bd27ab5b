import * as z from "zod";
import { DiskState, Id, Natural, Usage } from "../records.ts";
import { Chunk, FileKey, Problem, Root, Source, TranscriptAgent } from "../transcripts.ts";
import { QueryNumber, type Route } from "./route.ts";

/** A conversation's id, or the agent's own id for the session. */
export const InTranscript = z.object({ id: z.string().min(1).max(4096) });
const Relative = z.object({ id: Id, title: z.string(), sourceId: z.string() });
/** A file's path, and the revision that was last seen there. */
const Place = z.object({
  host: z.string(),
  root: z.string(),
  path: z.string(),
  present: z.boolean(),
  revision: Natural.optional(),
});

export const Transcript = z.object({
  conversationId: Id,
  agent: TranscriptAgent,
  disk: DiskState,
  /** The folder that the session began in. */
  workspace: z.string().nullable(),
  /** Whether what its agent writes next will be backed up too. */
  followed: z.boolean(),
  /** For a POSIX shell. Null if the agent cannot resume it. */
  resumeCommand: z.string().nullable(),
  /** Of the file that is on disk. */
  problems: z.array(Problem),
  /** Its own, and not its subagents'. */
  usage: Usage,
  parent: Relative.nullable(),
  subagents: z.array(Relative),
  revisions: z.array(
    z.object({
      number: Natural,
      size: Natural,
      shown: z.boolean(),
      modifiedAt: z.string(),
      /** Only if the revision's folder is not the conversation's. */
      resumeCommand: z.string().optional(),
    }),
  ),
  /** Where it has been seen, latest first. */
  places: z.array(Place),
  /** The name of the host that it is restored and repaired on, and the folders there, likeliest first. */
  restoreHost: z.string(),
  restoreRoots: z.array(z.string()),
});
export type Transcript = z.infer<typeof Transcript>;

const PlannedFile = z.object({
  file: FileKey,
  revision: Natural,
  size: Natural,
  /** The later revisions that are to be joined to it, because the file lost history and then went on. */
  sequels: z.array(z.object({ revision: Natural, size: Natural })),
  ...Source.pick({ path: true, ownPath: true }).shape,
});

export const RestoredFile = z.object({ path: z.string(), outcome: z.enum(["written", "replaced", "unchanged"]) });
export type RestoredFile = z.infer<typeof RestoredFile>;

export const transcriptRoutes = {
  getTranscript: { method: "GET", path: "/transcripts/:id", ownerOnly: true, input: InTranscript, reply: Transcript },
  /** The transcript itself comes first, and then all that it depends on. */
  planRestore: {
    method: "GET",
    path: "/transcripts/:id/files",
    ownerOnly: true,
    input: InTranscript.extend({ revision: QueryNumber.optional() }),
    reply: z.object({ files: z.array(PlannedFile) }),
  },
  /** The chunk that holds a byte. */
  readChunk: {
    method: "POST",
    path: "/transcripts/chunks",
    ownerOnly: true,
    input: z.object({ file: FileKey, revision: Natural, offset: Natural }),
    reply: Chunk,
  },
  /** Writes it back on its host. Over a different file it is a `conflict` with the reason `differs`. */
  restoreTranscript: {
    method: "POST",
    path: "/transcripts/:id/restore",
    ownerOnly: true,
    input: InTranscript.extend({
      revision: Natural.optional(),
      root: Root.shape.dir.optional(),
      replace: z.boolean().default(false),
    }),
    reply: z.object({ files: z.array(RestoredFile) }),
  },
  /** Puts back all that has gone, or all of one project's, each on its host. */
  restoreAll: {
    method: "POST",
    path: "/transcripts/restore-all",
    ownerOnly: true,
    input: z.object({ project: z.string().max(4096).optional() }),
    reply: z.object({
      restored: Natural,
      failed: z.array(z.object({ conversationId: Id, title: z.string(), error: z.string() })),
    }),
  },
  /** Makes an archived conversation of a revision, so that it can be read. */
  copyRevision: {
    method: "POST",
    path: "/transcripts/:id/revisions/:revision/copy",
    ownerOnly: true,
    input: InTranscript.extend({ revision: QueryNumber }),
    reply: z.object({ conversationId: Id }),
  },
} as const satisfies Record<string, Route>;

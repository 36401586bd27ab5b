// What an importer, on this machine or another, says to the server.
import * as z from "zod";
import { Natural, Project } from "../records.ts";
import {
  BackupTimes,
  Chunk,
  ChunkDigest,
  FileKey,
  ImportFailure,
  ImportProgress,
  Root,
  Sighting,
  Source,
} from "../transcripts.ts";
import { Nothing, OnHost, type Route } from "./route.ts";

const KnownFile = FileKey.extend({
  path: z.string(),
  host: z.string(),
  present: z.boolean(),
  /** The revision that it held, and how much of it. */
  revision: Natural,
  size: Natural,
  fingerprint: z.string().nullable(),
  workspace: z.string().nullable(),
  project: Project.nullable(),
  title: z.string().nullable(),
});

const ImporterStatus = z.object({
  host: Sighting.shape.host,
  /** Null between imports. */
  progress: ImportProgress.nullable(),
  /** The first of the files that could not be backed up. */
  failed: z.array(ImportFailure).max(20),
  failedCount: Natural,
});

const ImportStatus = z.object({
  /** False until the owner has said which of the host's folders to follow. */
  asked: z.boolean(),
  roots: z.array(Root.extend({ exists: z.boolean(), followed: z.boolean() })),
  importers: z.array(ImporterStatus),
  /** How many messages the search index has yet to take in. */
  unindexed: Natural,
  lastBackup: BackupTimes,
  /** How many conversations have lost history on disk since the owner last looked. */
  newlyLost: Natural,
  /** Whether it outlives a terminal, as far as it has been told. */
  isService: z.boolean(),
});

const owners = { method: "POST", ownerOnly: true } as const;

export const importRoutes = {
  claimMachineName: {
    ...owners,
    path: "/imports/machines",
    /** The reply has a number after the name, if a machine with another `id` has that name. */
    input: z.object({ id: z.string().min(1).max(128), name: z.string().min(1).max(255) }),
    reply: z.object({ name: z.string() }),
  },
  listKnownFiles: {
    ...owners,
    path: "/imports/known-files",
    input: Root.extend({ after: z.string().optional() }),
    reply: z.object({ files: z.array(KnownFile), hasMore: z.boolean() }),
  },
  listDigests: {
    ...owners,
    path: "/imports/digests",
    /** With `endsOnly`, each revision lists just its first chunk and its last. */
    input: z.object({ file: FileKey, endsOnly: z.boolean().default(false) }),
    reply: z.object({
      deleted: z.boolean(),
      revisions: z.array(z.object({ number: Natural, size: Natural, chunks: z.array(ChunkDigest) })),
    }),
  },
  saveFile: {
    ...owners,
    path: "/imports/files",
    input: z.object({
      file: FileKey,
      /** Needed for a transcript that is new. */
      source: Source.optional(),
      /** One more than the last opens a revision. */
      revision: Natural.min(1),
      /** How many bytes the sender has compared with that revision, or sent. It is a `conflict` if it has others. */
      held: Natural,
      chunk: Chunk.optional(),
      sighting: Sighting.optional(),
      /** The owner has put this very revision back, so whatever it lacks is no loss. */
      chosen: z.boolean().optional(),
    }),
    reply: Nothing,
  },
  markGone: {
    ...owners,
    path: "/imports/gone",
    input: z.object({ host: z.string(), root: z.string(), paths: z.array(z.string()).max(1000) }),
    reply: Nothing,
  },
  reportImport: {
    ...owners,
    path: "/imports/reports",
    /** With `checked`, the importer has just been through all of its folders. `watching` names those that it goes on with. */
    input: ImporterStatus.extend({
      checked: z.boolean().optional(),
      watching: z.array(Root.shape.dir).max(100).optional(),
    }),
    reply: Nothing,
  },

  getImportStatus: { ...owners, method: "GET", path: "/imports", input: OnHost, reply: ImportStatus },
  acknowledgeLosses: { ...owners, path: "/imports/losses/seen", input: Nothing, reply: Nothing },
  followRoots: {
    ...owners,
    method: "PUT",
    path: "/imports/roots",
    input: OnHost.extend({ roots: z.array(Root).max(100) }),
    reply: Nothing,
  },
} as const satisfies Record<string, Route>;

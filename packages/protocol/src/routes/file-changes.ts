import * as z from "zod";
import { ChangeTotals, Id, Natural } from "../records.ts";
import { InConversation, type Route } from "./route.ts";

export const ChangedFile = z.object({
  /** From the folder that the agent worked in. */
  path: z.string(),
  change: z.enum(["added", "modified", "deleted", "renamed"]),
  oldPath: z.string().optional(),
  /** In lines. */
  added: Natural,
  removed: Natural,
  /** Why it has no lines to show. */
  opaque: z.enum(["binary", "large"]).optional(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** A list that would be too long is cut, so `totals` can count more files than it has. */
export const ChangeList = z.object({
  files: z.array(ChangedFile),
  totals: ChangeTotals,
  /** Why no changes are known. */
  missing: z.string().nullable(),
  /** Some may be the work of a person or of another turn. */
  isMixed: z.boolean(),
});
export type ChangeList = z.infer<typeof ChangeList>;

/** `change` is what the restore would do. A file that is `kept` differs, and is left alone. */
export const RestorePreview = z.object({
  folder: z.string(),
  files: z.array(
    z.object({ path: z.string(), change: z.enum(["added", "modified", "deleted", "kept"]), byOthers: z.boolean() }),
  ),
  totals: z.object({ files: Natural, byOthers: Natural, kept: Natural }),
  fingerprint: z.string(),
});
export type RestorePreview = z.infer<typeof RestorePreview>;

export const FileRestore = z.object({
  id: Id,
  at: z.string(),
  files: Natural,
  kept: Natural,
  /** It took back another restore. */
  isUndo: z.boolean(),
  isFinished: z.boolean(),
});
export type FileRestore = z.infer<typeof FileRestore>;

const OfTurn = InConversation.extend({ turnId: Id });
/** Either the turn to go back before, or the restore to take back. */
const Target = InConversation.extend({ turnId: Id.optional(), undoes: Id.optional() });
const Path = z.string().max(4096);

export const fileChangeRoutes = {
  getTurnChanges: {
    method: "GET",
    path: "/conversations/:conversationId/turns/:turnId/changes",
    ownerOnly: true,
    input: OfTurn,
    reply: ChangeList,
  },
  /** The turns' own lists, added up. */
  sumChanges: {
    method: "GET",
    path: "/conversations/:conversationId/changes",
    ownerOnly: true,
    input: InConversation,
    reply: z.object({
      files: z.array(ChangedFile.extend({ firstTurnId: Id, lastTurnId: Id })),
      totals: ChangeTotals,
      /** The turns whose files are not all in the sum. */
      uncounted: Natural,
    }),
  },
  /** From its host. `patch` is a unified diff's hunks. */
  getFileDiff: {
    method: "GET",
    path: "/conversations/:conversationId/turns/:turnId/diff",
    ownerOnly: true,
    input: OfTurn.extend({ path: Path, oldPath: Path.optional(), sinceTurnId: Id.optional() }),
    reply: z.object({ patch: z.string(), isCut: z.boolean() }),
  },
  previewRestore: {
    method: "GET",
    path: "/conversations/:conversationId/restores/preview",
    ownerOnly: true,
    input: Target,
    reply: RestorePreview,
  },
  /** An `id` restores once. With a preview's `fingerprint`, it does only what that preview showed. */
  restoreFiles: {
    method: "POST",
    path: "/conversations/:conversationId/restores",
    ownerOnly: true,
    input: Target.extend({ id: Id, fingerprint: z.string().max(200).optional() }),
    reply: z.object({ restore: FileRestore }),
  },
  /** `isCurrent` until the conversation's next turn. There is none while its host is away. */
  getLatestRestore: {
    method: "GET",
    path: "/conversations/:conversationId/restores/latest",
    ownerOnly: true,
    input: InConversation,
    reply: z.object({ restore: FileRestore.nullable(), isCurrent: z.boolean() }),
  },
} as const satisfies Record<string, Route>;

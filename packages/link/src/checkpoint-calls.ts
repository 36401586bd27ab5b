// What a server and a host say to each other about checkpoints.
import { ChangedFile, ChangeList, FileRestore, Id, RestorePreview, routes } from "@rejoin/protocol";
import * as z from "zod";
import type { CallTable } from "./calls.ts";

/** The part of a turn's changes that only the owner may see. `cause` is git's own word on a failure. */
export const ChangeDetails = z.object({ files: z.array(ChangedFile), cause: z.string().optional() });
export type ChangeDetails = z.infer<typeof ChangeDetails>;

export const RestoreTarget = z.object({
  /** A turn's checkpoint, or a restore that is to be undone. */
  before: z.object({ kind: z.enum(["turn", "restore"]), id: Id }),
  /** The checkpoints of the conversation's turns. Whatever changed outside those is somebody else's work. */
  ownIds: z.array(Id),
});
export type RestoreTarget = z.infer<typeof RestoreTarget>;

const { path, oldPath } = routes.getFileDiff.input.shape;

export const checkpointHostCalls = {
  /** For a turn whose own summary has not come. It waits for a turn that is stopping. */
  listChanges: { input: z.object({ checkpointId: Id }), reply: ChangeList },
  readDiff: { input: z.object({ firstId: Id, lastId: Id, path, oldPath }), reply: routes.getFileDiff.reply },
  previewRestore: { input: RestoreTarget, reply: RestorePreview },
  restoreFiles: {
    input: RestoreTarget.extend({ id: Id, conversationIds: z.array(Id), fingerprint: z.string().optional() }),
    reply: FileRestore,
  },
  findLatestRestore: { input: z.object({ conversationId: Id }), reply: routes.getLatestRestore.reply },
} as const satisfies CallTable;

const Ids = z.object({ ids: z.array(Id) });

/** Each gives back those of the ids that are still in use. */
export const checkpointServerCalls = {
  findLiveConversations: { input: Ids, reply: Ids },
  findNamedCheckpoints: { input: Ids, reply: Ids },
} as const satisfies CallTable;

// What a host asks of its server. Its turns' rows and its panes' are written only through these.
import {
  Chunk,
  Context,
  Conversation,
  Cost,
  CustomAgent,
  Id,
  MAX_OPS_PER_WRITE,
  Message,
  ModelEndpoint,
  Natural,
  Offer,
  Op,
  OptionValues,
  routes,
  TranscriptAgent,
  TurnChanges,
  Usage,
  UsageLimit,
  WireError,
} from "@rejoin/protocol";
import * as z from "zod";
import { type CallTable, Done, InConversation, type Input, Nothing, type Reply } from "./calls.ts";
import { ChangeDetails, checkpointServerCalls } from "./checkpoint-calls.ts";
import { TurnKey } from "./frames.ts";
import { Origin } from "./origin.ts";
import { TurnRequest } from "./turn-request.ts";

export const Ending = z.object({
  status: z.enum(["completed", "cancelled", "interrupted", "failed"]),
  usage: Usage.optional(),
  error: z.string().optional(),
  /** By the host's clock. */
  at: Natural.max(Date.UTC(9999, 0)),
});
export type Ending = z.infer<typeof Ending>;

/** What a host has learnt of a turn. */
export const TurnNote = z
  .object({
    agentTurnId: z.string().max(200),
    model: z.string().max(1000),
    context: Context,
    cost: Cost,
    limit: UsageLimit,
    changes: TurnChanges,
    changeDetails: ChangeDetails,
    /** The values of options that the agent has changed by itself, or would not change. */
    options: OptionValues,
    /** A queued turn whose prompt has joined this turn at this point. */
    steerId: Id,
  })
  .partial();
export type TurnNote = z.infer<typeof TurnNote>;

const [MessagePut, MessageAppend, MessageDelete] = Op.options;
export const TurnOp = z.discriminatedUnion("type", [
  MessagePut,
  MessageAppend,
  MessageDelete,
  z.object({ type: z.literal("turn.note"), note: TurnNote }),
]);
export type TurnOp = z.infer<typeof TurnOp>;

/** A turn's ops are numbered from 1, and each is applied once. `first` is the number of the first here. */
export const TurnWrite = TurnKey.extend({
  first: z.int().positive(),
  ops: z.array(TurnOp).max(MAX_OPS_PER_WRITE),
  ending: Ending.optional(),
});
export type TurnWrite = z.infer<typeof TurnWrite>;

/** In one call. */
export const MAX_TURN_WRITES = 1000;

/** The model that is to answer a plain chat's turn. */
export const ChosenModel = ModelEndpoint.extend({ systemPrompt: z.string().optional() });
export type ChosenModel = z.infer<typeof ChosenModel>;

/** What the server knows of a coding agent's conversation. */
export const SessionRecord = z.object({
  conversation: Conversation,
  /** Without tools' input and output, or the texts of diffs. */
  history: z.array(Message),
  /** Those of its turns, including any that it has inherited as a fork. */
  checkpointIds: z.array(Id),
  /** Null for a preset. */
  custom: CustomAgent.nullable(),
  /** Set for a fork that has yet to be given a session. */
  origin: Origin.nullable(),
  /** It was not imported, so it can go on with a new session. */
  isBegunHere: z.boolean(),
  /** The owner has said so, or its agent has been started in that folder on this host before. */
  isFolderTrusted: z.boolean(),
  /** `isLatest` is false if the session has gone on in another conversation's transcript. */
  transcript: z.object({ sessionId: z.string().nullable(), isLatest: z.boolean(), isDamaged: z.boolean() }).nullable(),
});
export type SessionRecord = z.infer<typeof SessionRecord>;

/** A session that is backed up though nobody follows its folder, and where on the host it has been seen. */
export const OwnSession = z.object({
  agent: TranscriptAgent,
  sessionId: z.string().nullable(),
  hasBackup: z.boolean(),
  places: z.array(z.object({ root: z.string(), path: z.string(), present: z.boolean() })),
});
export type OwnSession = z.infer<typeof OwnSession>;

/** What a pane had in its foreground at a clean quit. `argv` is empty if that cannot be run again exactly. */
export const Capture = z.object({
  argv: z.array(z.string()),
  cwd: z.string(),
  /** Those that a new shell would not give it. Only a value that was on the pane's screen is kept. */
  variables: z.array(z.object({ name: z.string(), value: z.string().optional() })).optional(),
  isRedirected: z.boolean().optional(),
});
export type Capture = z.infer<typeof Capture>;

export const StoredPane = z.object({
  id: Id,
  conversationId: Id,
  initialCommand: z.string().nullable(),
  initialState: z.enum(["running", "unsure"]).nullable(),
  pin: z.string().nullable(),
  capture: Capture.nullable(),
  hidden: z.boolean(),
  closed: z.boolean(),
});
export type StoredPane = z.infer<typeof StoredPane>;

export const RestoreSettings = z.object({ restorePanes: z.boolean(), denylist: z.array(z.string()) });
export type RestoreSettings = z.infer<typeof RestoreSettings>;

const OfPane = z.object({ paneId: Id });

const { listKnownFiles, listDigests, saveFile, markGone, reportImport, getTranscript, planRestore, readChunk } = routes;
const backupCalls = {
  listKnownFiles,
  listDigests,
  saveFile,
  markGone,
  reportImport,
  getTranscript,
  planRestore,
  readChunk,
};
export type BackupCall = keyof typeof backupCalls;

export const serverCalls = {
  /** Refused if the turn has ended. `now` is the host's time, which its transcripts are stamped with. */
  beginTurn: {
    input: TurnKey.extend({ now: Ending.shape.at }),
    reply: z.object({ agent: Id, request: TurnRequest, model: ChosenModel.nullable() }),
  },
  /** Asks for a turn in which to store what an agent has begun to say by itself. `since` is by the host's clock too. */
  openTurn: { input: TurnKey.extend({ now: Ending.shape.at, since: Ending.shape.at }), reply: Done },
  readSteer: { input: TurnKey.extend({ steerId: Id }), reply: Message },
  /** Each is a `TurnWrite`, and is checked and applied by itself. The reply has why it was refused, or else null. */
  writeTurns: {
    input: z.object({ writes: z.array(z.unknown()).max(MAX_TURN_WRITES) }),
    reply: z.array(WireError.nullable()),
  },

  /** One part of its bytes, in base64. Parts are numbered from 0, and null is past the last. */
  readAttachment: {
    input: InConversation.extend({ attachmentId: Id, part: Natural }),
    reply: z.string().nullable(),
  },

  readSession: { input: InConversation, reply: SessionRecord },
  /** `isUsual` means that the offer is a new session's, with no mode chosen, and so shows the agent's defaults. */
  noteOffer: { input: InConversation.extend({ offer: Offer, isUsual: z.boolean() }), reply: Done },
  /** The revisions of a fork's origin, oldest first. It has none if that has gone, or cannot stand alone. */
  planOrigin: { input: InConversation, reply: z.array(z.object({ revision: Natural, size: Natural })) },
  readOrigin: { input: InConversation.extend({ revision: Natural, offset: Natural }), reply: Chunk },
  /** A page of the conversation in words. `next` is the `after` of the one that follows. */
  readRecord: {
    input: InConversation.extend({ after: Natural }),
    reply: z.object({ text: z.string(), next: Natural.nullable() }),
  },
  /** What a briefing needs that the latest messages do not tell. */
  readOutline: { input: InConversation, reply: z.object({ goal: z.string(), changedPaths: z.array(z.string()) }) },
  trustFolder: { input: InConversation, reply: Done },
  /** Made before the prompt is sent, so that the server can match the lines that the agent then writes to this turn. */
  noteDelivery: { input: TurnKey.extend({ sessionId: z.string().max(4096) }), reply: Done },
  discardBackup: { input: InConversation, reply: Done },
  /** The next turn begins another session. The backup of this one becomes an archived conversation. */
  abandonSession: { input: InConversation, reply: Done },
  /** One conversation's, or all that have run on the host. */
  listOwnSessions: { input: InConversation.partial(), reply: z.array(OwnSession) },

  /** Once, as the host starts. */
  takePanes: { input: Nothing, reply: z.array(StoredPane) },
  readRestoreSettings: { input: Nothing, reply: RestoreSettings },
  /** Null if it has been closed. */
  readPane: { input: OfPane, reply: StoredPane.extend({ workspace: z.string().nullable() }).nullable() },
  /** Gives the pane that is in that place already, if one is. */
  addPane: {
    input: routes.openPane.input.omit({ env: true }).extend({ paneId: Id }),
    reply: StoredPane,
  },
  noteInitialState: { input: OfPane.extend(StoredPane.pick({ initialState: true }).shape), reply: Done },
  /** Its shell has been left. */
  closePane: { input: OfPane, reply: Done },
  /** As the host quits. */
  savePanes: { input: z.object({ captures: z.record(Id, Capture) }), reply: Done },

  ...backupCalls,
  ...checkpointServerCalls,
} as const satisfies CallTable;

export type ServerCalls = typeof serverCalls;
export type ServerCall = keyof ServerCalls;
export type ServerInput<Name extends ServerCall> = Input<ServerCalls, Name>;
export type ServerReply<Name extends ServerCall> = Reply<ServerCalls, Name>;

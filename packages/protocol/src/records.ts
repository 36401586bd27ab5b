import * as z from "zod";
import { OptionValues } from "./controls.ts";

export const Id = z.string().regex(/^[A-Za-z0-9_-]{1,128}$/, "must be 1 to 128 letters, digits, _ or -");
/** A `seq`, an ordinal, an offset or a count. */
export const Natural = z.int().nonnegative();
const Time = z.string();

/** Checked without being copied: a copy would lose a key such as `__proto__`. */
export const JsonObject = z
  .custom<Record<string, unknown>>(
    (value) => typeof value === "object" && value !== null && !Array.isArray(value),
    "must be an object",
  )
  .meta({ type: "object" });
export type JsonObject = z.infer<typeof JsonObject>;

export const Project = z.object({
  kind: z.enum(["remote", "standalone", "orphaned"]),
  key: z.string().nullable(),
  localRoot: z.string().nullable(),
  reason: z.string().nullable(),
});
export type Project = z.infer<typeof Project>;

/** Whether the agent still has the transcript that is shown. `replaced` means that its file now holds something else. */
export const DiskState = z.enum(["present", "replaced", "gone"]);
export type DiskState = z.infer<typeof DiskState>;

export const MemberAccess = z.enum(["read", "write"]);
export type MemberAccess = z.infer<typeof MemberAccess>;

/** `before` is a prompt of that conversation. Without one, all of it was taken. */
export const ForkedFrom = z.object({ conversationId: Id, before: Id.nullable() });
export type ForkedFrom = z.infer<typeof ForkedFrom>;

/** An app's own name for one of its users, who has no account in Rejoin. */
export const EndUser = z.string().min(1).max(256);

export const Conversation = z.object({
  id: Id,
  ownerId: Id,
  /** The users whom it is shared with. */
  members: z.record(z.string(), MemberAccess),
  /** Whose it is in the app that made it. Rejoin lists by this, and grants nothing for it. */
  endUser: z.string().nullable().default(null),
  title: z.string(),
  workspace: z.string().nullable(),
  project: Project.nullable(),
  agent: z.string().nullable(),
  /** What has been chosen for its agent, such as a model. */
  options: OptionValues.default({}),
  /** A coding agent's own id for the conversation, once Rejoin has driven it. */
  sessionId: z.string().nullable(),
  /** The host that it is placed on, and that host's name. Its coding agent and its panes run there. */
  hostId: Id.nullable().default(null),
  host: z.string().nullable(),
  branch: z.string().nullable(),
  source: z.object({ agent: z.string(), sourceId: z.string() }).nullable(),
  /** Null unless it has a `source`. */
  disk: DiskState.nullable(),
  forkedFrom: ForkedFrom.nullable().default(null),
  /** Shared by a conversation and all that were forked from it, which are its versions. Null until there is a fork. */
  familyId: Id.nullable().default(null),
  archived: z.boolean(),
  /** Null unless it is in the trash. */
  trashedAt: Time.nullable().default(null),
  head: Natural,
  messageCount: Natural,
  createdAt: Time,
  updatedAt: Time,
});
export type Conversation = z.infer<typeof Conversation>;

/** What a conversation is grouped and filtered by: a remote's key, or else a folder. Empty if it has neither. */
export function projectNameOf({ project, workspace }: Pick<Conversation, "project" | "workspace">): string {
  return project?.key ?? project?.localRoot ?? workspace ?? "";
}

export type AccessLevel = MemberAccess | "own";

export function accessOf(
  { ownerId, members }: Pick<Conversation, "ownerId" | "members">,
  userId: string,
): AccessLevel | null {
  if (userId === ownerId) return "own";
  return Object.hasOwn(members, userId) ? (members[userId] ?? null) : null;
}

export const Role = z.enum(["user", "assistant", "tool", "system"]);
export type Role = z.infer<typeof Role>;

export const Message = z.object({
  id: Id,
  turnId: Id.nullable(),
  ordinal: Natural,
  seq: Natural,
  promptIndex: Natural.nullable(),
  role: Role,
  /** Who sent it as a prompt, or last wrote its content through the API. Null for what an agent or a transcript wrote. */
  userId: Id.nullable().default(null),
  kind: z.string(),
  text: z.string(),
  data: JsonObject.nullable(),
  status: z.enum(["streaming", "complete", "interrupted", "failed"]),
  createdAt: Time,
  updatedAt: Time,
  /** Its large parts are left out. Only a reader that has asked for `brief` messages gets such a one. */
  isBrief: z.literal(true).optional(),
});
export type Message = z.infer<typeof Message>;

/** `cachedTokens` are those of the input that the provider read from its cache. */
export const Usage = z.object({ inputTokens: Natural, outputTokens: Natural, cachedTokens: Natural.optional() });
export type Usage = z.infer<typeof Usage>;

/** In tokens. */
export const Context = z.object({ used: Natural, size: Natural });
export type Context = z.infer<typeof Context>;

export const Cost = z.object({ amount: z.number().nonnegative(), currency: z.string().max(10) });
export type Cost = z.infer<typeof Cost>;

/** `added` and `removed` are lines. */
export const ChangeTotals = z.object({ files: Natural, added: Natural, removed: Natural });
export type ChangeTotals = z.infer<typeof ChangeTotals>;

export function totalsOf(files: Omit<ChangeTotals, "files">[]): ChangeTotals {
  const sum = (field: "added" | "removed"): number => files.reduce((lines, file) => lines + file[field], 0);
  return { files: files.length, added: sum("added"), removed: sum("removed") };
}

/** What a coding turn did to its folder. Every reader gets this, so it names no file. */
export const TurnChanges = z.object({
  /** Null if none was taken before the turn. */
  checkpointId: Id.nullable(),
  /** Null until the turn's host has counted them. */
  totals: ChangeTotals.nullable(),
  /** Why it could not, in words for a person. */
  missing: z.string().max(500).nullable(),
  /** Some may be the work of a person or of another turn. */
  isMixed: z.boolean(),
});
export type TurnChanges = z.infer<typeof TurnChanges>;

/** `resetsAt` is null if the provider did not say. */
export const UsageLimit = z.object({ resetsAt: Time.nullable() });
export type UsageLimit = z.infer<typeof UsageLimit>;

export const Turn = z.object({
  id: Id,
  ordinal: Natural,
  seq: Natural,
  status: z.enum(["queued", "running", "completed", "cancelled", "interrupted", "failed"]),
  startedAt: Time,
  completedAt: Time.nullable(),
  usage: Usage.nullable(),
  /** Why it failed or was cut short, in words for a person. */
  error: z.string().nullable(),
  /** The prompt that Rejoin runs this turn for. Null for a continuation, and for a writer's turn. */
  promptId: Id.nullable(),
  /** A queued turn that will not start until a person releases it. Nor will any that is behind it. */
  held: z.boolean(),
  /** The ordinal of the conversation's last message when the turn left the queue; null until then. */
  startsAfter: Natural.nullable(),
  /** The name of the host that runs it, or ran it. */
  host: z.string().nullable(),
  /** It is `cancelled`, but its host has yet to say that the agent has stopped. More of it may come until then. */
  stopping: z.boolean().default(false),
  /** The turn that its prompt is to correct, ahead of the queue. */
  steers: Id.nullable().default(null),
  /** It was run in the conversation that this one was forked from, and counts in that one's totals. */
  inherited: z.boolean().default(false),
  /** The agent began it by itself. */
  unprompted: z.boolean().default(false),
  model: z.string().nullable().default(null),
  /** How full the agent's context was, and what its whole session had cost, as it last said in this turn. */
  context: Context.nullable().default(null),
  cost: Cost.nullable().default(null),
  changes: TurnChanges.nullable().default(null),
  /** Set if it failed because the provider would allow no more for now. */
  limit: UsageLimit.nullable().default(null),
  /** A queued turn that waits for such a limit to reset. So do any that are behind it. */
  notBefore: Time.nullable().default(null),
});
export type Turn = z.infer<typeof Turn>;

export function isUnfinished({ status }: Pick<Turn, "status">): boolean {
  return status === "queued" || status === "running";
}

export function isPrompt({ role, kind }: Pick<Message, "role" | "kind">): boolean {
  return role === "user" && kind === "text";
}

/** The ordinals that a page covers, inclusive. It is empty when `to` is below `from`. */
export const Range = z.object({ from: Natural, to: Natural });
export type Range = z.infer<typeof Range>;

import * as z from "zod";
import { OptionValues } from "../controls.ts";
import { TokenAccess } from "../conversation-tokens.ts";
import { GRANT_LIFETIME_S, MAX_ATTACHMENTS, MAX_PAGE_ROWS, MAX_TITLE_LENGTH, MAX_TOKEN_LIFETIME_S } from "../limits.ts";
import { Write } from "../ops.ts";
import { Conversation, EndUser, Id, MemberAccess, Message, Natural, Range, Role, Turn } from "../records.ts";
import { Activity } from "./attention.ts";
import { InConversation, Limit, Nothing, QueryNumber, type Route } from "./route.ts";

const Roles = z
  .string()
  .transform((list) => list.split(","))
  .pipe(z.array(Role));
const Title = z.string().max(MAX_TITLE_LENGTH);

const InTurn = InConversation.extend({ turnId: Id });
const InMessage = InConversation.extend({ messageId: Id });
const OneConversation = z.object({ conversation: Conversation });

const PageQuery = InConversation.extend({
  limit: Limit,
  cursor: z.string().optional(),
  before: QueryNumber.optional(),
  after: QueryNumber.optional(),
});
const Page = z.object({ cursor: z.string().nullable(), hasMore: z.boolean(), range: Range, asOf: Natural });

export const ListedConversation = Conversation.extend({
  running: z.boolean(),
  /** A turn is queued, and not held. */
  queued: z.boolean().default(false),
  /** It has an answer that the caller has not read. */
  unread: z.boolean(),
  /** A permission request waits for the caller, or they have not seen that the last turn broke off. */
  needsYou: z.enum(["permission", "failed", "interrupted"]).nullable(),
  /** A queued prompt is held, and the caller may release or withdraw it. Lists that were saved earlier lack this. */
  held: z.boolean().default(false),
  /** Only in a list that is filtered by `state`. */
  activity: Activity.optional(),
});
export type ListedConversation = z.infer<typeof ListedConversation>;

const ListFilter = z.object({
  archived: z.stringbool().optional(),
  /** True keeps only those that their agent no longer has. */
  gone: z.stringbool().optional(),
  /** False leaves out those that can be reached from a parent. */
  subagents: z.stringbool().optional(),
  /** False keeps, of each family, only the version that was active last, and any that is running. */
  versions: z.stringbool().optional(),
});

export const conversationRoutes = {
  createConversation: {
    method: "POST",
    path: "/conversations",
    input: z.object({
      id: Id.optional(),
      title: Title.optional(),
      endUser: EndUser.optional(),
      workspace: z.string().min(1).max(4096).nullish(),
      agent: Id.nullish(),
      hostId: Id.nullish(),
      options: OptionValues.optional(),
    }),
    reply: OneConversation,
  },
  listConversations: {
    method: "GET",
    path: "/conversations",
    input: ListFilter.extend({
      limit: Limit,
      cursor: z.string().optional(),
      project: z.string().optional(),
      agent: Id.optional(),
      held: z.stringbool().optional(),
      pinned: z.stringbool().optional(),
      /** A machine's name. */
      host: z.string().max(MAX_TITLE_LENGTH).optional(),
      /** `news` is whatever is working, waiting to, or unread, and does not need the caller. */
      state: z.enum(["needs-you", "news"]).optional(),
      /** True gives the caller's trash, which is otherwise left out. */
      trashed: z.stringbool().optional(),
      familyId: Id.optional(),
      endUser: EndUser.optional(),
      /** True leaves out those that have no message. */
      used: z.stringbool().optional(),
      /** Only these, with commas between. */
      ids: z
        .string()
        .transform((list) => list.split(","))
        .pipe(z.array(Id).max(MAX_PAGE_ROWS))
        .optional(),
      /** A part of the title, in any case. */
      title: Title.optional(),
    }),
    reply: z.object({ conversations: z.array(ListedConversation), cursor: z.string().nullable() }),
  },
  listProjects: {
    method: "GET",
    path: "/projects",
    input: ListFilter,
    reply: z.object({ projects: z.array(z.object({ name: z.string(), conversations: Natural })) }),
  },
  getConversation: {
    tokenAccess: "read",
    method: "GET",
    path: "/conversations/:conversationId",
    input: InConversation,
    reply: OneConversation,
  },
  updateConversation: {
    method: "PATCH",
    path: "/conversations/:conversationId",
    input: InConversation.extend({
      title: Title.optional(),
      endUser: EndUser.nullable().optional(),
      archived: z.boolean().optional(),
      trashed: z.boolean().optional(),
      /** Those that are left out keep their values. */
      options: OptionValues.optional(),
    }),
    reply: OneConversation,
  },
  deleteConversation: {
    method: "DELETE",
    path: "/conversations/:conversationId",
    input: InConversation,
    reply: Nothing,
  },
  createConversationToken: {
    method: "POST",
    path: "/conversations/:conversationId/tokens",
    input: InConversation.extend({
      access: TokenAccess.default("stop"),
      expiresIn: z.int().min(1).max(MAX_TOKEN_LIFETIME_S).default(GRANT_LIFETIME_S),
    }),
    reply: z.object({ token: z.string(), expiresIn: z.number() }),
  },

  write: {
    tokenAccess: "write",
    method: "POST",
    path: "/conversations/:conversationId/writes",
    input: InConversation.extend(Write.shape),
    reply: z.object({ seq: Natural }),
  },
  readMessages: {
    tokenAccess: "read",
    method: "GET",
    path: "/conversations/:conversationId/messages",
    input: PageQuery.extend({
      around: Id.optional(),
      role: Roles.optional(),
      starred: z.stringbool().optional(),
      brief: z.stringbool().optional(),
    }),
    reply: Page.extend({ messages: z.array(Message) }),
  },
  readTurns: {
    tokenAccess: "read",
    method: "GET",
    path: "/conversations/:conversationId/turns",
    input: PageQuery,
    reply: Page.extend({ turns: z.array(Turn) }),
  },
  renewContinuation: {
    method: "POST",
    path: "/continuations/renew",
    input: z.object({ cursor: z.string().nullish(), snapshotGrant: z.string() }),
    reply: z.object({ cursor: z.string().nullable(), snapshotGrant: z.string(), expiresIn: z.number() }),
  },

  retractPrompt: {
    tokenAccess: "write",
    method: "POST",
    path: "/conversations/:conversationId/prompts/:promptId/retract",
    input: InConversation.extend({ promptId: Id }),
    /** Null unless the prompt had arrived. */
    reply: z.object({ seq: Natural.nullable() }),
  },
  prompt: {
    tokenAccess: "write",
    method: "POST",
    path: "/conversations/:conversationId/prompts",
    input: InConversation.extend({
      id: Id,
      /** It may be blank if there are attachments. */
      text: z.string().default(""),
      /** Each has been uploaded to this conversation. */
      attachments: z.array(Id).max(MAX_ATTACHMENTS).optional(),
      /** The turn that was running when it was written. */
      behind: Id.optional(),
      /** It goes to that turn, or to whichever is running, and does not wait for its end. */
      steer: z.boolean().optional(),
    }).refine(({ text, attachments }) => /\S/.test(text) || attachments?.length, {
      path: ["text"],
      error: "must not be blank",
    }),
    reply: z.object({ turnId: Id, seq: Natural }),
  },
  cancelTurn: {
    tokenAccess: "stop",
    method: "POST",
    path: "/conversations/:conversationId/cancel",
    input: InTurn,
    reply: Nothing,
  },
  withdrawTurn: {
    method: "POST",
    path: "/conversations/:conversationId/turns/:turnId/withdraw",
    input: InTurn,
    reply: Nothing,
  },
  releaseTurn: {
    method: "POST",
    path: "/conversations/:conversationId/turns/:turnId/release",
    input: InTurn,
    reply: Nothing,
  },
  continueTurn: {
    method: "POST",
    path: "/conversations/:conversationId/turns/:turnId/continue",
    /** With `atReset`, the new turn waits until the old one's usage limit has reset. */
    input: InTurn.extend({ atReset: z.boolean().optional() }),
    reply: z.object({ turnId: Id }),
  },

  share: {
    method: "PUT",
    path: "/conversations/:conversationId/members/:userId",
    ownerOnly: true,
    input: InConversation.extend({ userId: Id, access: MemberAccess }),
    reply: Nothing,
  },
  unshare: {
    method: "DELETE",
    path: "/conversations/:conversationId/members/:userId",
    ownerOnly: true,
    input: InConversation.extend({ userId: Id }),
    reply: Nothing,
  },
  star: { method: "PUT", path: "/conversations/:conversationId/stars/:messageId", input: InMessage, reply: Nothing },
  unstar: {
    method: "DELETE",
    path: "/conversations/:conversationId/stars/:messageId",
    input: InMessage,
    reply: Nothing,
  },
} as const satisfies Record<string, Route>;

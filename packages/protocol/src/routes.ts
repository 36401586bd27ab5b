import * as z from "zod";
import { DEFAULT_PAGE_ROWS, MAX_PAGE_ROWS, MAX_TITLE_LENGTH } from "./limits.ts";
import { Write } from "./ops.ts";
import { Conversation, Id, Message, Natural, Range, Role, Turn } from "./records.ts";

export const API_PREFIX = "/api/v1";
export const SNAPSHOT_HEADER = "Rejoin-Snapshot";

const QueryNumber = z.coerce.number<number>().pipe(Natural);
const Limit = QueryNumber.pipe(z.number().min(1).max(MAX_PAGE_ROWS)).default(DEFAULT_PAGE_ROWS);
const Title = z.string().max(MAX_TITLE_LENGTH);

const Nothing = z.object({});
const InConversation = z.object({ conversationId: Id });
const InTurn = InConversation.extend({ turnId: Id });
const OneConversation = z.object({ conversation: Conversation });

const PageQuery = InConversation.extend({
  limit: Limit,
  cursor: z.string().optional(),
  before: QueryNumber.optional(),
  after: QueryNumber.optional(),
});
const Page = z.object({ cursor: z.string().nullable(), hasMore: z.boolean(), range: Range, asOf: Natural });

export const ListedConversation = Conversation.extend({ running: z.boolean() });
export type ListedConversation = z.infer<typeof ListedConversation>;

export const AgentSummary = z.object({ id: z.string(), label: z.string(), description: z.string() });
export type AgentSummary = z.infer<typeof AgentSummary>;

export const ModelEndpoint = z.object({
  url: z
    .url({ protocol: /^https?$/, error: "must be an http or https URL" })
    .max(2000)
    .refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), "must not hold a user name or password"),
  model: z.string().trim().min(1, "must name a model").max(200),
  key: z
    .string()
    .trim()
    .regex(/^[!-~]{0,4000}$/, "must be printable ASCII with no spaces")
    .optional(),
});
export type ModelEndpoint = z.infer<typeof ModelEndpoint>;

export const ModelSettings = z.object({
  endpoint: z.object({ url: z.string(), model: z.string(), hasKey: z.boolean() }).nullable(),
  fromEnvironment: z.boolean(),
});
export type ModelSettings = z.infer<typeof ModelSettings>;

export interface Route {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  /** The path's parameters, together with the query of a GET or the JSON body of anything else. */
  input: z.ZodType;
  reply: z.ZodType;
}

/** Every route below `API_PREFIX`. The server's handlers and the client's calls are both typed from this table. */
export const routes = {
  signIn: { method: "POST", path: "/session", input: z.object({ code: z.string() }), reply: Nothing },
  getSession: {
    method: "GET",
    path: "/session",
    input: Nothing,
    reply: z.object({ user: z.object({ id: Id, name: z.string() }) }),
  },
  signOut: { method: "DELETE", path: "/session", input: Nothing, reply: Nothing },
  createSignInLink: {
    method: "POST",
    path: "/sign-in-links",
    input: Nothing,
    reply: z.object({ url: z.string(), expiresIn: z.number() }),
  },

  createConversation: {
    method: "POST",
    path: "/conversations",
    input: z.object({
      id: Id.optional(),
      title: Title.optional(),
      workspace: z.string().min(1).max(4096).nullish(),
      agent: Id.nullish(),
    }),
    reply: OneConversation,
  },
  listConversations: {
    method: "GET",
    path: "/conversations",
    input: z.object({ limit: Limit, cursor: z.string().optional(), archived: z.stringbool().optional() }),
    reply: z.object({ conversations: z.array(ListedConversation), cursor: z.string().nullable() }),
  },
  getConversation: {
    method: "GET",
    path: "/conversations/:conversationId",
    input: InConversation,
    reply: OneConversation,
  },
  updateConversation: {
    method: "PATCH",
    path: "/conversations/:conversationId",
    input: InConversation.extend({ title: Title.optional(), archived: z.boolean().optional() }),
    reply: OneConversation,
  },
  deleteConversation: {
    method: "DELETE",
    path: "/conversations/:conversationId",
    input: InConversation,
    reply: Nothing,
  },

  write: {
    method: "POST",
    path: "/conversations/:conversationId/writes",
    input: InConversation.extend(Write.shape),
    reply: z.object({ seq: Natural }),
  },
  readMessages: {
    method: "GET",
    path: "/conversations/:conversationId/messages",
    input: PageQuery.extend({ around: Id.optional(), role: Role.optional() }),
    reply: Page.extend({ messages: z.array(Message) }),
  },
  readTurns: {
    method: "GET",
    path: "/conversations/:conversationId/turns",
    input: PageQuery,
    reply: Page.extend({ turns: z.array(Turn) }),
  },

  prompt: {
    method: "POST",
    path: "/conversations/:conversationId/prompts",
    input: InConversation.extend({ id: Id, text: z.string().regex(/\S/, "must not be blank") }),
    reply: z.object({ turnId: Id, seq: Natural }),
  },
  cancelTurn: { method: "POST", path: "/conversations/:conversationId/cancel", input: InTurn, reply: Nothing },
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
    input: InTurn,
    reply: z.object({ turnId: Id }),
  },

  listAgents: { method: "GET", path: "/agents", input: Nothing, reply: z.object({ agents: z.array(AgentSummary) }) },
  getModelSettings: { method: "GET", path: "/settings/model", input: Nothing, reply: ModelSettings },
  setModelSettings: { method: "PUT", path: "/settings/model", input: ModelEndpoint, reply: ModelSettings },
  clearModelSettings: { method: "DELETE", path: "/settings/model", input: Nothing, reply: ModelSettings },
} as const satisfies Record<string, Route>;

export type RouteName = keyof typeof routes;
/** What a caller sends. */
export type RouteArguments<Name extends RouteName> = z.input<(typeof routes)[Name]["input"]>;
/** What a handler receives. */
export type RouteInput<Name extends RouteName> = z.output<(typeof routes)[Name]["input"]>;
export type RouteReply<Name extends RouteName> = z.output<(typeof routes)[Name]["reply"]>;

import type { ReadRoute } from "@rejoin/gateway";
import {
  type JsonObject,
  MAX_PAGE_ROWS,
  RejoinError,
  type Route,
  type RouteReply,
  routes,
  validate,
} from "@rejoin/protocol";
import type { Caller } from "../identity.ts";
import type { Services } from "../services.ts";
import { assertOwner, type Call } from "./handler.ts";
import { handlers } from "./handlers/index.ts";

/** Answers a socket with the route's own handler. None of those that can be followed looks at the request itself. */
export async function readFollowed(
  services: Services,
  ...[{ route: name, input, rows }, principal]: Parameters<ReadRoute>
): Promise<object> {
  const route: Route = routes[name];
  const call = { ...services, ...(principal as Caller) };
  const handle = handlers[name as keyof typeof handlers] as (
    input: unknown,
    call: Omit<Call, "http">,
  ) => Promise<object>;
  if (route.ownerOnly) assertOwner(call);
  const read = async (given: JsonObject): Promise<object> =>
    route.reply.parse(await handle(validate(route.input, given), call)) as object;
  if (rows === undefined) return read(input);
  if (name !== "listConversations") throw new RejoinError("invalid_query", "rows: is only for listConversations");

  const list: RouteReply<"listConversations"> = { conversations: [], cursor: null };
  do {
    const limit = Math.min(MAX_PAGE_ROWS, rows - list.conversations.length);
    const page = (await read({ ...input, limit, cursor: list.cursor ?? undefined })) as typeof list;
    list.conversations.push(...page.conversations);
    list.cursor = page.cursor;
  } while (list.cursor && list.conversations.length < rows);
  return list;
}

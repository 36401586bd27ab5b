import { SNAPSHOT_HEADER } from "@rejoin/protocol";
import { CONVERSATION_IDS } from "../world/fixtures.ts";
import type { HttpRequest } from "../world/server.ts";
import type { TokenBook } from "./token-book.ts";

/** What the checks need to know of an HTTP request. */
export interface Call {
  kind: "conversation" | "messages" | "turns" | "binding" | "renewal" | "other";
  conversationId: string;
  panel: boolean;
  snapshotGrant?: string;
  cursor?: string;
  before?: string;
  /** Its snapshot grant was swapped on the way. */
  counterfeit?: boolean;
}

const KINDS: [RegExp, Call["kind"]][] = [
  [/\/conversations\/\w+$/, "conversation"],
  [/\/messages$/, "messages"],
  [/\/turns$/, "turns"],
  [/\/bindings$/, "binding"],
  [/\/renew$/, "renewal"],
];

export function callOf({ url, headers, body }: HttpRequest, tokens: TokenBook): Call {
  const fields = body ? JSON.parse(body) : Object.fromEntries(url.searchParams);
  const snapshotGrant = headers[SNAPSHOT_HEADER] ?? fields.snapshotGrant;
  const inPath = /\/conversations\/([\w-]+)/.exec(url.pathname)?.[1];
  // The ledger does not follow the conversations that prompts go to.
  const isFollowed = !inPath || CONVERSATION_IDS.some((id) => id === inPath);
  const kind = (isFollowed && KINDS.find(([pattern]) => pattern.test(url.pathname))?.[1]) || "other";
  return {
    kind,
    conversationId: inPath ?? fields.conversationId ?? tokens.issued.get(snapshotGrant)?.conversationId,
    panel: kind === "binding" || snapshotGrant !== undefined,
    snapshotGrant,
    cursor: fields.cursor ?? undefined,
    before: fields.before,
  };
}

import type { Conversation } from "@rejoin/protocol";
import type { TestServer } from "@rejoin/testing";
import { callWith, type Facts, type Read, type Reader } from "./recording.ts";

/** These depend on the time or on the machine, and not on what is stored. */
const PASSING_FIELDS = ["cursor", "hostId", "lastUsedAt", "restoreRoots", "unavailable"];

const PERSONAL = [
  "/conversations",
  "/session",
  "/credentials",
  "/push",
  "/plugins/notes/storage",
  "/conversations/written/messages?starred=true",
  "/conversations/written/read-mark",
];
const OWNERS = ["/projects", "/users", "/tree", "/settings", "/settings/denylist", "/settings/model"];

/** The release's own answers, which every later one must give too. */
export async function recordReads(server: TestServer, { tokens }: Facts): Promise<Read[]> {
  const { conversations }: { conversations: Conversation[] } = await server.api("GET", "/conversations");
  const ofConversations = conversations.flatMap(({ id, source }) => [
    ...["", "/messages", "/turns"].map((part) => `/conversations/${id}${part}`),
    ...(source ? [`/transcripts/${id}`] : []),
  ]);
  const paths: Record<Reader, string[]> = { owner: [...PERSONAL, ...OWNERS, ...ofConversations], guest: PERSONAL };

  const reads: Read[] = [];
  for (const reader of ["owner", "guest"] as const) {
    for (const path of paths[reader]) {
      const { status, body } = await callWith(server, tokens[reader], "GET", path);
      if (status !== 200) throw new Error(`GET ${path} gave the ${reader} ${status}.`);
      const lasting = JSON.stringify(body, (key, value) => (PASSING_FIELDS.includes(key) ? undefined : value));
      reads.push({ reader, path, body: JSON.parse(lasting) });
    }
  }
  return reads;
}

import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "@rejoin/client";
import { printable } from "@rejoin/link/node";
import { type Conversation, type Hit, MAX_PAGE_ROWS, projectNameOf, type RouteReply } from "@rejoin/protocol";
import { withServer } from "./job-server.ts";
import { ProgressLine } from "./progress-line.ts";
import { connect, type RemoteOptions, report } from "./remote.ts";

const POLL_MS = 200;
/** An index that has not moved for this many is stuck, and is searched as it is. */
const MAX_STILL_POLLS = 100;

export interface SearchOptions extends RemoteOptions {
  project?: string;
  agent?: string;
  limit?: number;
}

export function search(words: string[], options: SearchOptions): Promise<void> {
  const { agent, limit } = options;
  return withServer(options, async (isOwn) => {
    const api = connect(options);
    // A server that was started for this alone has had no chance to index what was imported before.
    const line = new ProgressLine();
    for (let last = -1, stillPolls = 0; isOwn && stillPolls < MAX_STILL_POLLS; await sleep(POLL_MS)) {
      const { unindexed } = await api.call("search", { q: "" });
      if (unindexed === 0) break;
      if (unindexed > 1000) line.show(`Indexing: ${unindexed} messages to go`);
      stillPolls = unindexed === last ? stillPolls + 1 : 0;
      last = unindexed;
    }
    line.clear();

    const project = options.project && (await findProject(api, options.project));
    const q = words.join(" ").trim();
    const filter = { project, agent, limit };
    const reply = await api.call("search", { ...filter, q });
    // A page ends early when many messages have the words and not the phrase.
    while (reply.cursor && reply.hits.length === 0)
      Object.assign(reply, await api.call("search", { ...filter, q, cursor: reply.cursor }));
    const listed = q ? await listTitled(api, { ...filter, title: q }) : null;
    const titled = listed?.conversations.filter(({ id }) => !reply.hits.some((hit) => hit.conversationId === id)) ?? [];

    const lines = [...titled.map(describeTitled), ...reply.hits.map(describeHit)];
    report(options, { ...reply, titled }, lines.join("\n").trimStart() || "Nothing matches.");
    const hasMore = reply.cursor || listed?.cursor;
    if (hasMore && !options.json) console.error("There may be more. Add words or a filter, or raise --limit.");
    if (reply.unindexed > 0) console.error(`Some messages are not indexed yet: about ${reply.unindexed}.`);
  });
}

/** Without a limit, all of them. */
async function listTitled(
  api: Api,
  filter: Pick<SearchOptions, "project" | "agent" | "limit"> & { title: string },
): Promise<RouteReply<"listConversations">> {
  const query = { ...filter, subagents: "false", limit: filter.limit ?? MAX_PAGE_ROWS };
  const listed = await api.call("listConversations", query);
  while (listed.cursor && !filter.limit) {
    const { conversations, cursor } = await api.call("listConversations", { ...query, cursor: listed.cursor });
    listed.conversations.push(...conversations);
    listed.cursor = cursor;
  }
  return listed;
}

/** The page shows a project by the end of its name, so that will do. */
export async function findProject(api: Api, given: string): Promise<string> {
  const names = (await api.call("listProjects", {})).projects.map(({ name }) => name);
  if (names.includes(given)) return given;
  const [found, ...others] = names.filter((name) => name.endsWith(`/${given}`));
  if (others.length > 0) throw new Error(`"${given}" could be any of: ${[found, ...others].join(", ")}.`);
  if (!found) console.error(printable(`There is no project "${given}".`));
  return found ?? given;
}

function describeTitled(conversation: Conversation): string {
  return heading({ ...conversation, conversationId: conversation.id, project: projectNameOf(conversation) });
}

function describeHit(hit: Hit, index: number, hits: Hit[]): string {
  const line = `  ${hit.createdAt.slice(0, 10)}  ${hit.snippet}`;
  return hits[index - 1]?.conversationId === hit.conversationId ? line : `${heading(hit)}\n${line}`;
}

function heading({
  conversationId,
  title,
  project,
  agent,
}: Pick<Hit, "conversationId" | "title" | "project" | "agent">): string {
  return `\n${title || "Untitled"} (${[conversationId, agent, project].filter(Boolean).join(", ")})`;
}

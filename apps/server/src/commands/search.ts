import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "@rejoin/client";
import type { Hit } from "@rejoin/protocol";
import { withServer } from "./job-server.ts";
import { connect, type RemoteOptions, report } from "./remote.ts";
import { ProgressLine, printable } from "./terminal.ts";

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
    const reply = await api.call("search", { q: words.join(" "), project, agent, limit });
    report(options, reply, reply.hits.map(describe).join("\n").trimStart() || "Nothing matches.");
    if (reply.cursor && !options.json) console.error("There may be more. Add words or a filter, or raise --limit.");
    if (reply.unindexed > 0) console.error(`About ${reply.unindexed} messages are not indexed yet.`);
  });
}

/** The page shows a project by the end of its name, so that will do. */
async function findProject(api: Api, given: string): Promise<string> {
  const names = (await api.call("listProjects", {})).projects.map(({ name }) => name);
  if (names.includes(given)) return given;
  const [found, ...others] = names.filter((name) => name.endsWith(`/${given}`));
  if (others.length > 0) throw new Error(`"${given}" could be any of: ${[found, ...others].join(", ")}.`);
  if (!found) console.error(printable(`There is no project "${given}".`));
  return found ?? given;
}

function describe(
  { conversationId, title, project, agent, createdAt, snippet }: Hit,
  index: number,
  hits: Hit[],
): string {
  const about = [conversationId, agent, project].filter(Boolean).join(", ");
  const heading = hits[index - 1]?.conversationId === conversationId ? "" : `\n${title || "Untitled"} (${about})\n`;
  return `${heading}  ${createdAt.slice(0, 10)}  ${snippet}`;
}

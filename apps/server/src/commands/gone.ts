import type { Api } from "@rejoin/client";
import { type ListedConversation, systemClock } from "@rejoin/protocol";
import { restoreAll } from "@rejoin/transcripts";
import { thisMachine } from "../machine.ts";
import { backupApiOf, withServer } from "./job-server.ts";
import { connect, type RemoteOptions, report } from "./remote.ts";
import { findProject } from "./search.ts";

export function listGone(options: RemoteOptions): Promise<void> {
  return withServer(options, async () => {
    const conversations = await readGone(connect(options));
    const lines = conversations.map(({ id, updatedAt, title }) => `${id}  ${updatedAt.slice(0, 10)}  ${title}`);
    report(options, { conversations }, lines.join("\n") || "Nothing that is backed up has gone from disk.");
  });
}

export function restoreGone(options: RemoteOptions & { project?: string }): Promise<void> {
  return withServer(options, async () => {
    const api = connect(options);
    const gone = await readGone(api, options.project && (await findProject(api, options.project)));
    const machine = { ...(await thisMachine(options.dataDir)), backupApi: backupApiOf(options), clock: systemClock };
    const outcome = await restoreAll(gone, machine);
    const lines = outcome.failed.map(
      ({ conversationId, title, error }) => `Failed ${title} (${conversationId}): ${error}`,
    );
    report(options, outcome, [...lines, `${outcome.restored} restored, ${lines.length} failed.`].join("\n"));
    if (lines.length > 0) process.exitCode = 1;
  });
}

async function readGone(api: Api, project?: string): Promise<ListedConversation[]> {
  const conversations: ListedConversation[] = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await api.call("listConversations", { gone: "true", subagents: "false", project, limit: 200, cursor });
    conversations.push(...page.conversations);
    cursor = page.cursor;
  }
  return conversations;
}

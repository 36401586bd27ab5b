import { pipeline } from "node:stream/promises";
import { printable } from "@rejoin/link/node";
import { type ExportFormat, exportPath, Id, RejoinError } from "@rejoin/protocol";
import { download } from "./download.ts";
import { withServer } from "./job-server.ts";
import { connect, type RemoteOptions } from "./remote.ts";

export function exportConversation(id: string, options: RemoteOptions & { format?: ExportFormat }): Promise<void> {
  return withServer(options, async () => {
    const path = exportPath(await findConversationId(id, options), options.format ?? (options.json ? "json" : "md"));
    await download(options, { method: "GET", path }, async (body) => {
      const text = body.setEncoding("utf8");
      await pipeline(process.stdout.isTTY ? text.map(printable) : text, process.stdout, { end: false }).catch(
        (error) => {
          // As when it is piped into `head`.
          if (error.code !== "EPIPE") throw error;
        },
      );
    });
  });
}

/** The owner may also give the agent's own id for a session. */
async function findConversationId(id: string, options: RemoteOptions): Promise<string> {
  const api = connect(options);
  try {
    if (!Id.safeParse(id).success) throw new RejoinError("not_found", "There is no such conversation.");
    return (await api.call("getConversation", { conversationId: id })).conversation.id;
  } catch (error) {
    if (!(error instanceof RejoinError && error.code === "not_found")) throw error;
    return (await api.call("getTranscript", { id }).catch(() => Promise.reject(error))).conversationId;
  }
}

// How a new session comes to know an old conversation: from a copy of the session that had it, or by being told.
import { randomUUID } from "node:crypto";
import { briefingOf, isSlashCommand, type ServerLink, type TurnKey, type TurnRequest } from "@rejoin/link";
import { attachmentsOf, type Clock, isPrompt } from "@rejoin/protocol";
import { copySession, type Environment, readChunks } from "@rejoin/transcripts";
import type { AttachmentFolder } from "../attachments/attachment-folder.ts";
import { attachmentFetcher } from "../attachments/fetch-attachment.ts";
import type { CodingSession } from "./examination.ts";
import { probedAs } from "./programs.ts";
import { promptText } from "./prompt-text.ts";

const MAX_RECORD_LENGTH = 32 * 1024 * 1024;
const MAX_INHERITED_FILES = 30;

interface Means {
  server: ServerLink;
  environment: Environment;
  attachments: AttachmentFolder;
  clock: Clock;
}

/** Gives a fork the start of its origin's session, under a new id. Null if it will have to be told instead. */
export async function inheritSession(
  { conversation, origin, program }: CodingSession,
  turn: TurnKey,
  { server, environment, clock }: Means,
  signal: AbortSignal,
): Promise<string | null> {
  if (!origin || probedAs(program) !== origin.agent) return null;
  const { conversationId } = turn;
  const patiently = <Reply>(call: () => Promise<Reply>): Promise<Reply> => server.persevere(call, signal);
  const revisions = await patiently(() => server.call("planOrigin", { conversationId }));
  const sessionId = randomUUID();
  const isCopied = await copySession({
    ...{ sessionId, environment, agent: origin.agent, cut: origin, isMoved: origin.isMoved },
    workspace: conversation.workspace ?? "",
    now: new Date(clock.now()),
    read: () =>
      revisions.map(({ revision, size }) =>
        readChunks((offset) => patiently(() => server.call("readOrigin", { conversationId, revision, offset })), size),
      ),
    // Or the file would be imported as a conversation of its own.
    beforeShown: () => patiently(() => server.call("noteDelivery", { ...turn, sessionId })),
  });
  return isCopied ? sessionId : null;
}

/** The prompt, after a briefing. The whole record is written to a file for the agent to look things up in. */
export async function seededPrompt(request: TurnRequest, means: Means, signal: AbortSignal): Promise<string> {
  const { server } = means;
  const { conversationId } = request;
  const outline = await server.persevere(() => server.call("readOutline", { conversationId }), signal);
  const recordPath = await writeRecord(conversationId, means, signal);
  return `${briefingOf({ ...outline, history: request.earlier, recordPath })}\n\n${promptText(request)}`;
}

/** The prompt, for a copied session. The files that this names are another version's, and may be gone or elsewhere. */
export async function inheritedPrompt(request: TurnRequest, means: Means, signal: AbortSignal): Promise<string> {
  const { conversationId, earlier, prompt } = request;
  const fetch = attachmentFetcher(means.server, conversationId, signal);
  const paths: string[] = [];
  if (earlier.some(({ data }) => data?.seeded)) paths.push(await writeRecord(conversationId, means, signal));
  for (const attachment of earlier.filter(isPrompt).flatMap(attachmentsOf).slice(-MAX_INHERITED_FILES))
    paths.push(await means.attachments.write(conversationId, attachment, await fetch(attachment)));
  if (paths.length === 0 || isSlashCommand(prompt)) return promptText(request);
  return `The files that you were given earlier are now at these paths:\n${paths.join("\n")}\n\n${promptText(request)}`;
}

async function writeRecord(
  conversationId: string,
  { server, attachments }: Means,
  signal: AbortSignal,
): Promise<string> {
  let record = "";
  for (let next: number | null = 0; next !== null; ) {
    const after: number = next;
    const page = await server.persevere(() => server.call("readRecord", { conversationId, after }), signal);
    record += page.text;
    if (record.length > MAX_RECORD_LENGTH) record = record.slice(-MAX_RECORD_LENGTH / 2);
    next = page.next;
  }
  return attachments.writeRecord(conversationId, record);
}

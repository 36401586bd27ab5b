// How a new session comes to know an old conversation: from a copy of the session that had it, or by being told.
import { randomUUID } from "node:crypto";
import {
  briefingOf,
  callPatiently,
  isSlashCommand,
  type ServerLink,
  type TurnKey,
  type TurnRequest,
} from "@rejoin/link";
import { attachmentsOf, type Clock, isPrompt } from "@rejoin/protocol";
import { copySession, type Environment, readChunks } from "@rejoin/transcripts";
import type { AttachmentFolder } from "../attachments/attachment-folder.ts";
import { attachmentFetcher } from "../attachments/fetch-attachment.ts";
import type { CodingSession } from "./examination.ts";
import { probedAs } from "./programs.ts";
import { promptText } from "./prompt-text.ts";

const MAX_RECORD_LENGTH = 32 * 1024 * 1024;
const MAX_INHERITED_FILES = 30;

export interface InheritanceParts {
  server: ServerLink;
  environment: Environment;
  attachments: AttachmentFolder;
  clock: Clock;
}

/** Gives a fork the start of its origin's session, under a new id. Null if it will have to be told instead. */
export async function inheritSession(
  { conversation, origin, program }: CodingSession,
  turn: TurnKey,
  { server, environment, clock }: InheritanceParts,
  signal: AbortSignal,
): Promise<string | null> {
  if (!origin || probedAs(program) !== origin.agent) return null;
  const { conversationId } = turn;
  const revisions = await callPatiently(server, "planOrigin", { conversationId }, signal);
  const sessionId = randomUUID();
  const isCopied = await copySession({
    sessionId,
    environment,
    agent: origin.agent,
    cut: origin,
    isMoved: origin.isMoved,
    workspace: conversation.workspace ?? "",
    now: new Date(clock.now()),
    read: () =>
      revisions.map(({ revision, size }) =>
        readChunks((offset) => callPatiently(server, "readOrigin", { conversationId, revision, offset }, signal), size),
      ),
    // The server must know whose session this is first, or it would import the file as a conversation of its own.
    beforeShown: () => callPatiently(server, "noteDelivery", { ...turn, sessionId }, signal),
  });
  return isCopied ? sessionId : null;
}

/** The prompt, after a briefing. The whole record is written to a file for the agent to look things up in. */
export async function seededPrompt(
  request: TurnRequest,
  parts: InheritanceParts,
  signal: AbortSignal,
): Promise<string> {
  const { server } = parts;
  const { conversationId } = request;
  const outline = await callPatiently(server, "readOutline", { conversationId }, signal);
  const recordPath = await writeRecord(conversationId, parts, signal);
  return `${briefingOf({ ...outline, history: request.earlier, recordPath })}\n\n${promptText(request)}`;
}

/**
 * The prompt, for a copied session. That session knows its attachments by the paths that its origin had, and those may
 * be gone or on another machine. So the files are written out again, and the prompt says where.
 */
export async function inheritedPrompt(
  request: TurnRequest,
  parts: InheritanceParts,
  signal: AbortSignal,
): Promise<string> {
  const { conversationId, earlier, prompt } = request;
  const fetch = attachmentFetcher(parts.server, conversationId, signal);
  const paths: string[] = [];
  if (earlier.some(({ data }) => data?.seeded)) paths.push(await writeRecord(conversationId, parts, signal));
  for (const attachment of earlier.filter(isPrompt).flatMap(attachmentsOf).slice(-MAX_INHERITED_FILES))
    paths.push(await parts.attachments.write(conversationId, attachment, await fetch(attachment)));
  if (paths.length === 0 || isSlashCommand(prompt)) return promptText(request);
  return `The files that you were given earlier are now at these paths:\n${paths.join("\n")}\n\n${promptText(request)}`;
}

async function writeRecord(
  conversationId: string,
  { server, attachments }: InheritanceParts,
  signal: AbortSignal,
): Promise<string> {
  let record = "";
  for (let next: number | null = 0; next !== null; ) {
    const after: number = next;
    const page = await callPatiently(server, "readRecord", { conversationId, after }, signal);
    record += page.text;
    if (record.length > MAX_RECORD_LENGTH) record = record.slice(-MAX_RECORD_LENGTH / 2);
    next = page.next;
  }
  return attachments.writeRecord(conversationId, record);
}

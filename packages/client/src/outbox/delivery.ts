import { RejoinError } from "@rejoin/protocol";
import { type Api, REFUSED_ON_THE_WAY } from "../api.ts";
import type { Requester } from "../timing.ts";
import { created, isSendable, only, unansweredOf } from "./queues.ts";
import type { Prompt, Revision } from "./storage.ts";
import { SLOWEST_BYTES_PER_MS, type UploadContext, upload } from "./uploads.ts";

export interface DeliveryContext extends UploadContext {
  isOnline(): boolean;
  revise(revision: Revision): Promise<void>;
}

/** Whether the answer was no, so that the request did nothing. */
const isRefusal = (error: RejoinError): boolean => !error.retryable || error.reason === REFUSED_ON_THE_WAY;

/**
 * Tries once to send a prompt, and gives its position if the server has it. It gives null if the prompt was refused, which
 * is then stored with it, or was taken back meanwhile. It throws if the prompt should be tried again.
 */
export async function deliver(prompt: Prompt, request: Requester, context: DeliveryContext): Promise<number | null> {
  const { id, conversationId, text, behind, steer, startWith: agent, workspace, hostId, options } = prompt;
  const { api, revise } = context;
  // A read goes first, so that a prompt typed with no network is known not to have gone, and can be edited. It also
  // tells a proxy that lets nothing through, which may pass, from one that objects to this prompt.
  if (!context.isOnline()) {
    await request((patience) => api.call("getConversation", { conversationId }, patience)).catch((error) => {
      if (RejoinError.from(error).retryable) throw error;
    });
  }

  let isCounted = false;
  const isStillDue = (stored: Prompt): boolean => isSendable(stored) && stored.conversationId === conversationId;
  try {
    if (agent) {
      const wanted = { id: conversationId, agent, workspace, hostId, options };
      await request((patience) => api.call("createConversation", wanted, patience));
      await revise(created(prompt));
    }
    for (const attachment of prompt.attachments ?? []) {
      // The prompt is looked up before each file. During a long upload it can be taken back, or another tab can get ahead.
      let stored: Prompt | undefined;
      await revise(
        only(id, (found) => {
          stored = found;
          return found;
        }),
      );
      if (!stored || !isStillDue(stored)) return null;
      if (stored.uploaded?.includes(attachment.id)) continue;
      await upload(prompt, attachment, request, context);
      await revise(only(id, (found) => ({ ...found, uploaded: [...(found.uploaded ?? []), attachment.id] })));
    }
    // The request is counted before it goes. An Edit that is stored first stops it, and a later Edit sees the count.
    await revise(
      only(id, (stored) => {
        isCounted = isStillDue(stored);
        return isCounted ? { ...stored, unanswered: unansweredOf(stored) + 1 } : stored;
      }),
    );
    if (!isCounted) return null;
    const attachments = prompt.attachments?.map((attachment) => attachment.id);
    const wanted = { conversationId, id, text, attachments, behind, steer };
    const sendingMs = new TextEncoder().encode(text).length / SLOWEST_BYTES_PER_MS;
    return (await request((patience) => api.call("prompt", wanted, patience), sendingMs)).seq;
  } catch (error) {
    // After signing in again, the person would expect it to go.
    if (!(error instanceof RejoinError) || !isRefusal(error) || error.code === "unauthenticated") throw error;
    const rejection = error.toWire();
    await revise(
      only(id, (stored) => ({ ...stored, rejection, unanswered: unansweredOf(stored) - Number(isCounted) })),
    );
    return null;
  }
}

/** Gives the position of a prompt that the server has. Otherwise the server will never take it, however late it comes. */
export async function retract({ id, conversationId }: Prompt, request: Requester, api: Api): Promise<number | null> {
  try {
    return (await request((patience) => api.call("retractPrompt", { conversationId, promptId: id }, patience))).seq;
  } catch (cause) {
    const { code } = RejoinError.from(cause);
    // The conversation takes no prompts from this person.
    if (code === "not_found" || code === "forbidden") return null;
    const message = "That prompt may have arrived already, and the server cannot be reached to find out.";
    throw new RejoinError("upstream_failure", message, { cause });
  }
}

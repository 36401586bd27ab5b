// The stored prompts of one conversation are its queue. These are the rules for reading and revising the queues.
import { newId } from "@rejoin/protocol";
import type { OutboxStorage, Prompt, Revision } from "./storage.ts";

/** Only the first of a queue is ever sent, so one that is refused or being edited holds up those behind it. */
export const firstOf = (prompts: readonly Prompt[], conversationId: string): Prompt | undefined =>
  prompts.find((prompt) => prompt.conversationId === conversationId);

export const isSendable = ({ rejection, isEditing }: Prompt): boolean => !rejection && !isEditing;

/** A prompt that was stored with no count may have been sent, unless it was refused. */
export const unansweredOf = ({ unanswered, rejection }: Prompt): number => unanswered ?? (rejection ? 0 : 1);

export const mayHaveArrived = (prompt: Prompt): boolean => !prompt.isEditing && unansweredOf(prompt) > 0;

export const only =
  (id: string, revision: Revision): Revision =>
  (prompt, all) =>
    prompt.id === id ? revision(prompt, all) : prompt;

const startsAlike = (a: Prompt, b: Prompt): boolean =>
  a.startWith === b.startWith && a.workspace === b.workspace && a.hostId === b.hostId;

/**
 * Once a conversation exists, its prompts need not create it. A prompt that asked for another agent, folder or machine
 * moves to a new conversation.
 */
export function created(first: Prompt): Revision {
  const { id, conversationId } = first;
  const otherId = newId();
  return (prompt, all) => {
    // It was taken back while the conversation was being created, and the person is choosing its agent again.
    if (all.some((one) => one.id === id && one.isEditing)) return prompt;
    if (prompt.conversationId !== conversationId || !prompt.startWith) return prompt;
    return startsAlike(prompt, first)
      ? { ...prompt, startWith: undefined, workspace: undefined, hostId: undefined, options: undefined }
      : { ...prompt, conversationId: otherId };
  };
}

/** Stores a prompt in the place of one that is being edited, or else at the end of its queue, and gives it as stored. */
export async function enqueue(storage: OutboxStorage, prompt: Prompt): Promise<Prompt> {
  const { conversationId, startWith, workspace, hostId, options } = prompt;
  // The old id may have been created already, with the old agent and folder.
  const newChat = { conversationId: newId(), startWith, workspace, hostId, options };
  let stored: Prompt | undefined;
  await storage.revise((one, all) => {
    const old = all.find((other) => other.isEditing && other.conversationId === conversationId);
    if (!old || one.conversationId !== conversationId) return one;
    // If the old version was to begin a new chat, the whole queue follows the new one to its agent and folder.
    const isBeginning = startWith && old.startWith && old === firstOf(all, conversationId);
    const target = isBeginning && startsAlike(one, old) ? newChat : {};
    if (one !== old) return { ...one, ...target };
    stored = { ...prompt, ...target };
    return stored;
  });
  if (!stored) await storage.put(prompt);
  return stored ?? prompt;
}

import { Prose } from "../../transcripts/prose.ts";
import type { Token } from "../systems/system.ts";

const TOKENS_PER_MESSAGE = 500;
/** All different, and of about five characters with their space, as a model's tokens are. The count is a prime. */
const WORDS = Array.from({ length: 1223 }, (_, rank) => `${Prose.wordAt(rank)} `);

export function conversationIdOf(conversation: number): string {
  return `conversation-${conversation}`;
}

/** The writer and the readers each work this out, so a token need carry no number and no time. */
export function tokenText(conversation: number, index: number): string {
  return WORDS[(conversation * 131 + index * 577) % WORDS.length] as string;
}

export function tokenAt(conversation: number, index: number): Token {
  // Conversations are at different points of their messages, so that these do not all end together.
  const place = index + ((conversation * 193) % TOKENS_PER_MESSAGE);
  return {
    text: tokenText(conversation, index),
    messageId: `message-${Math.floor(place / TOKENS_PER_MESSAGE)}`,
    beginsMessage: index === 0 || place % TOKENS_PER_MESSAGE === 0,
    endsMessage: (place + 1) % TOKENS_PER_MESSAGE === 0,
  };
}

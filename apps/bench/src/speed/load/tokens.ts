import { Prose } from "../../prose.ts";
import type { Token } from "../systems/system.ts";

const TOKENS_PER_MESSAGE = 500;
/** Each is about five characters with its space, as a model's tokens are. */
const WORDS = Array.from({ length: 1024 }, (_, rank) => `${Prose.wordAt(rank)} `);
/** Tokens take turns at this many parts of the vocabulary, so that no two near each other are the same. */
const PARTS = 4;

/** Scatters the words, since text with a period would compress far better than real text. */
function scramble(value: number): number {
  const mixed = Math.imul(value ^ (value >>> 15), 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 13), 0x85ebca6b) >>> 16;
}

export function conversationIdOf(conversation: number): string {
  return `conversation-${conversation}`;
}

/** The writer and the readers each work this out, so a token need carry no number and no time. */
export function tokenText(conversation: number, index: number): string {
  return WORDS[(scramble(conversation * 1_000_003 + index) * PARTS + (index % PARTS)) % WORDS.length] as string;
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

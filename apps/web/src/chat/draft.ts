import { readText, storeText } from "../lib/use-stored-text.ts";

/** What is being typed into a conversation, or with null into a new chat. */
export class Draft {
  readonly key: string;

  constructor(conversationId: string | null) {
    this.key = `rejoin.draft.${conversationId ?? ""}`;
  }

  /** Puts back a prompt that was not sent after all, ahead of anything typed since. */
  restore(text: string): void {
    storeText(this.key, [text, readText(this.key)].filter(Boolean).join("\n\n"));
  }

  /** Takes out text that is safe elsewhere, and leaves whatever has been typed after it. */
  take(text: string): void {
    const current = readText(this.key);
    if (current.startsWith(text)) storeText(this.key, current.slice(text.length).trimStart());
  }

  moveTo(other: Draft): void {
    other.restore(readText(this.key));
    this.clear();
  }

  clear(): void {
    storeText(this.key, "");
  }
}

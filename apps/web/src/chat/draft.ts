import { readText, storeText } from "../lib/use-stored-text.ts";

const GAP = "\n\n";
/** By draft, the prompts that the outbox is still storing. They stay at the front of the stored text, out of sight. */
const leaving = new Map<string, string[]>();

/** What is being typed into a conversation, or with null into a new chat. */
export class Draft {
  readonly key: string;

  constructor(conversationId: string | null) {
    this.key = `rejoin.draft.${conversationId ?? ""}`;
  }

  get text(): string {
    const stored = readText(this.key);
    return stored.startsWith(this.#hidden) ? stored.slice(this.#hidden.length) : stored;
  }

  write(text: string): void {
    storeText(this.key, this.#hidden + text);
  }

  /** Empties it at once for the next prompt, though there is never a moment with no stored copy of this one. */
  async send(store: (text: string) => Promise<void>): Promise<void> {
    const prompt = this.text;
    const prompts = leaving.get(this.key) ?? [];
    leaving.set(this.key, prompts);
    prompts.push(prompt);
    this.write("");
    try {
      await store(prompt);
    } catch (error) {
      this.restore(prompt);
      throw error;
    } finally {
      const typedSince = this.text;
      prompts.splice(prompts.indexOf(prompt), 1);
      this.write(typedSince);
    }
  }

  /** Puts back a prompt that was not sent after all, by default ahead of anything typed since. */
  restore(text: string, place: "first" | "last" = "first"): void {
    this.write((place === "first" ? [text, this.text] : [this.text, text]).filter(Boolean).join(GAP));
  }

  has(text: string): boolean {
    return (GAP + this.text + GAP).includes(GAP + text + GAP);
  }

  /** Takes out restored text that is safe elsewhere, and leaves whatever else has been typed. */
  take(text: string): void {
    this.write((GAP + this.text + GAP).replace(GAP + text + GAP, GAP).slice(GAP.length, -GAP.length));
  }

  moveTo(other: Draft): void {
    other.restore(this.text);
    this.clear();
  }

  clear(): void {
    this.write("");
  }

  get #hidden(): string {
    return (leaving.get(this.key) ?? []).map((prompt) => prompt + GAP).join("");
  }
}

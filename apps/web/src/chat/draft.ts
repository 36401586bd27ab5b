import type { Attachment } from "@rejoin/protocol";
import { DraftAttachments } from "../attachments/draft-attachments.ts";
import { readText, storeText } from "../lib/use-stored-text.ts";

const GAP = "\n\n";
/** For each draft's key, the prompts that the outbox is still storing. They stay at the front of the stored text, hidden. */
const leaving = new Map<string, string[]>();

/** What is being typed into a conversation, or with null into a new chat. */
export class Draft {
  readonly conversationId: string | null;
  readonly key: string;
  readonly attachments: DraftAttachments;

  constructor(conversationId: string | null) {
    this.conversationId = conversationId;
    this.key = `rejoin.draft.${conversationId ?? ""}`;
    this.attachments = new DraftAttachments(this.key);
  }

  get isEmpty(): boolean {
    return this.text === "" && this.attachments.list.length === 0;
  }

  get text(): string {
    const stored = readText(this.key);
    return stored.startsWith(this.#hidden) ? stored.slice(this.#hidden.length) : stored;
  }

  write(text: string): void {
    storeText(this.key, this.#hidden + text);
  }

  /** The composer is empty at once. The prompt stays in the stored text until `store` has it, so a reload cannot lose it. */
  async send(store: (text: string, attachments?: Attachment[]) => Promise<void>): Promise<void> {
    const prompt = this.text;
    const prompts = leaving.get(this.key) ?? [];
    leaving.set(this.key, prompts);
    prompts.push(prompt);
    this.write("");
    try {
      await this.attachments.send((attachments) => store(prompt, attachments.length > 0 ? attachments : undefined));
    } catch (error) {
      this.putBack(prompt);
      throw error;
    } finally {
      const typedSince = this.text;
      prompts.splice(prompts.indexOf(prompt), 1);
      this.write(typedSince);
    }
  }

  /** Puts back a prompt that was not sent after all, by default ahead of anything typed since. */
  putBack(text: string, place: "first" | "last" = "first"): void {
    this.write((place === "first" ? [text, this.text] : [this.text, text]).filter(Boolean).join(GAP));
  }

  has(text: string): boolean {
    return (GAP + this.text + GAP).includes(GAP + text + GAP);
  }

  /** Takes out text that was put back and has turned out to be safe elsewhere. Whatever else has been typed stays. */
  take(text: string): void {
    if (text) this.write((GAP + this.text + GAP).replace(GAP + text + GAP, GAP).slice(GAP.length, -GAP.length));
  }

  moveTo(other: Draft): void {
    other.putBack(this.text);
    other.attachments.add(this.attachments.list);
    this.clear();
  }

  clear(): void {
    this.attachments.remove(this.attachments.list);
    this.write("");
  }

  get #hidden(): string {
    return (leaving.get(this.key) ?? []).map((prompt) => prompt && prompt + GAP).join("");
  }
}

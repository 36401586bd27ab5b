import { type Attachment, Attachments } from "@rejoin/protocol";
import { readText, storeText } from "../lib/use-stored-text.ts";

/** Follows a draft's own key. No conversation's id has this character. */
export const ATTACHED_SUFFIX = "#attached";
/** The ids of those that the outbox is still storing. They stay stored, out of sight. */
const leaving = new Set<string>();

export function listedAt(key: string): Attachment[] {
  try {
    return Attachments.parse(JSON.parse(readText(key) || "[]"));
  } catch {
    return [];
  }
}

/** What is attached to a draft. The list is stored as its text is, and the bytes are in the file store. */
export class DraftAttachments {
  readonly #key: string;

  constructor(draftKey: string) {
    this.#key = draftKey + ATTACHED_SUFFIX;
  }

  get list(): Attachment[] {
    return listedAt(this.#key).filter(({ id }) => !leaving.has(id));
  }

  /** One that is there already keeps its place. */
  add(attachments: readonly Attachment[] = []): void {
    this.#store([...new Map([...listedAt(this.#key), ...attachments].map((one) => [one.id, one])).values()]);
  }

  remove(attachments: readonly Attachment[]): void {
    this.#store(listedAt(this.#key).filter((one) => !attachments.some(({ id }) => id === one.id)));
  }

  /** They are out of sight at once, and come back if `store` fails. */
  async send(store: (attachments: Attachment[]) => Promise<void>): Promise<void> {
    const sent = this.list;
    for (const { id } of sent) leaving.add(id);
    this.add();
    try {
      await store(sent);
      this.remove(sent);
    } finally {
      for (const { id } of sent) leaving.delete(id);
      this.add();
    }
  }

  #store(list: Attachment[]): void {
    storeText(this.#key, list.length > 0 ? JSON.stringify(list) : "");
  }
}

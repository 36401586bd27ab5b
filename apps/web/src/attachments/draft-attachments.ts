import { type Attachment, Attachments } from "@rejoin/protocol";
import { readText, storeText } from "../lib/use-stored-text.ts";

/** Added to a draft's key to make the key of its attachments. No conversation's id has a `#`. */
export const ATTACHED_SUFFIX = "#attached";
/** The ids of attachments that the outbox is still storing. They stay in the draft meanwhile, but are not listed. */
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

  /** An attachment that is there already keeps its place. With none to add, this only has the list drawn again. */
  add(attachments: readonly Attachment[] = []): void {
    this.#store([...new Map([...listedAt(this.#key), ...attachments].map((one) => [one.id, one])).values()]);
  }

  remove(attachments: readonly Attachment[]): void {
    this.#store(listedAt(this.#key).filter((one) => !attachments.some(({ id }) => id === one.id)));
  }

  /** The attachments leave the list at once, and come back if `store` fails. */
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

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { RejoinError } from "@rejoin/protocol";
import * as z from "zod";
import { type Checkpoint, remove, replaceFile } from "./shadow.ts";

const ObjectId = z.string().regex(/^[0-9a-f]{40}$/);
const Ids = z.object({ tree: ObjectId, manifest: ObjectId });

/** A turn or a restore, with its folder's checkpoints on either side. */
const Span = z.object({
  kind: z.enum(["turn", "restore"]),
  id: z.string(),
  /** Its place among the host's spans. A clock can stand still, or go back. */
  order: z.int(),
  at: z.number(),
  folder: z.string(),
  conversationIds: z.array(z.string()),
  before: Ids,
  after: Ids.optional(),
  /** A turn whose second checkpoint has yet to be tried. */
  isOpen: z.boolean().optional(),
  /** Others may have changed files between the two. */
  isMixed: z.boolean().optional(),
  /** The restored files that this turn's agent has yet to be told of. */
  untoldPaths: z.array(z.string()).optional(),
  restore: z
    .object({
      /** The key of the span that the restore takes back. `target` is the checkpoint from before that span. */
      of: z.string(),
      target: Ids,
      files: z.int(),
      kept: z.int(),
      /** It takes a restore back. A Redo takes back an Undo, and so is a restore again. */
      isUndo: z.boolean(),
      isFinished: z.boolean(),
    })
    .optional(),
});
export type Span = z.infer<typeof Span>;
export type SpanName = Pick<Span, "kind" | "id">;

export const keyOf = ({ kind, id }: SpanName): string => `${kind}.${id}`;

export function checkpointsOf({ before, after, restore }: Span): Checkpoint[] {
  return [before, after ?? [], restore?.target ?? []].flat();
}

/** A host's spans, in a file each. A checkpoint is kept for as long as a span names it. */
export class Spans {
  readonly #folder: string;
  readonly #byKey = new Map<string, Span>();
  #lastOrder = 0;

  constructor(folder: string, onError: (error: unknown) => void) {
    this.#folder = folder;
    for (const name of namesIn(folder).filter((one) => one.endsWith(".json"))) {
      try {
        const span = Span.parse(JSON.parse(readFileSync(join(folder, name), "utf8")));
        this.#byKey.set(keyOf(span), span);
        this.#lastOrder = Math.max(this.#lastOrder, span.order);
      } catch (cause) {
        onError(new Error(`The checkpoint ${join(folder, name)} cannot be read, and is passed over.`, { cause }));
      }
    }
  }

  /** The oldest first. */
  get all(): Span[] {
    return [...this.#byKey.values()].sort((a, b) => a.order - b.order);
  }

  find(name: SpanName): Span | undefined {
    return this.#byKey.get(keyOf(name));
  }

  get(name: SpanName): Span {
    const span = this.find(name);
    if (span) return span;
    const message = "This machine no longer has that checkpoint. Old ones are removed to save space.";
    throw new RejoinError("conflict", message, { reason: "no_checkpoint" });
  }

  add(span: Omit<Span, "order">): Promise<Span> {
    return this.save({ ...span, order: ++this.#lastOrder });
  }

  async save(span: Span): Promise<Span> {
    await replaceFile(this.#pathOf(span), JSON.stringify(span));
    this.#byKey.set(keyOf(span), span);
    return span;
  }

  async drop(span: Span): Promise<void> {
    await remove(this.#pathOf(span));
    this.#byKey.delete(keyOf(span));
  }

  #pathOf(span: Span): string {
    return join(this.#folder, `${keyOf(span)}.json`);
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

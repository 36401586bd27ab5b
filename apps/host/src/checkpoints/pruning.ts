import { join } from "node:path";
import type { ServerLink } from "@rejoin/link";
import type { Activity } from "./activity.ts";
import { remove } from "./shadow.ts";
import type { Shelf } from "./shelf.ts";
import { checkpointsOf, namesIn, type Span } from "./spans.ts";
import { forgetLast, readLast } from "./take.ts";

/** Of the spans, at each step towards the limit on size. */
const DROPPED_SHARE = 0.1;

/** Drops the spans that are too old, too many or no conversation's, and then the contents that only they held. */
export class Pruning {
  readonly #shelf: Shelf;
  readonly #activity: Activity;
  readonly #server: Pick<ServerLink, "call">;
  /** By folder, as each was last pruned. */
  readonly #bytes = new Map<string, number>();

  constructor(shelf: Shelf, activity: Activity, server: Pick<ServerLink, "call">) {
    this.#shelf = shelf;
    this.#activity = activity;
    this.#server = server;
  }

  async run(): Promise<void> {
    const { limits, clock } = this.#shelf;
    // A server that is away is asked the next time.
    await this.#drop(await this.#findUnwanted().catch(() => []));
    const isTooOld = ({ at }: Span): boolean => at < clock.now() - limits.ageMs;
    await this.#drop(this.#settled.filter((span, index, all) => isTooOld(span) || index < all.length - limits.spans));
    while ((await this.#collect()) > limits.keptBytes && this.#settled.length > 0)
      await this.#drop(this.#settled.slice(0, Math.ceil(this.#settled.length * DROPPED_SHARE)));
  }

  get #settled(): Span[] {
    return this.#shelf.spans.all.filter(({ id }) => !this.#activity.findTurn(id));
  }

  async #findUnwanted(): Promise<Span[]> {
    const ask = async (name: "findLiveConversations" | "findNamedCheckpoints", ids: string[]): Promise<Set<string>> =>
      new Set(ids.length > 0 ? (await this.#server.call(name, { ids })).ids : []);
    const spans = this.#settled;
    const live = await ask("findLiveConversations", [...new Set(spans.flatMap((span) => span.conversationIds))]);
    const orphans = spans.filter(({ conversationIds }) => !conversationIds.some((id) => live.has(id)));
    const orphanIds = orphans.map(({ id }) => id);
    const named = await ask("findNamedCheckpoints", orphanIds);
    return orphans.filter(({ id }) => !named.has(id));
  }

  async #drop(spans: Span[]): Promise<void> {
    for (const span of spans) {
      await this.#shelf.spans.drop(span);
      this.#bytes.delete(span.folder);
    }
  }

  /** Gives the bytes that are left. */
  async #collect(): Promise<number> {
    const shelf = this.#shelf;
    const folders = new Set(shelf.spans.all.map(({ folder }) => folder));
    const used = new Set([...folders].map((folder) => shelf.shadowOf(folder).gitDir));
    for (const name of namesIn(shelf.shadowsFolder)) {
      const gitDir = join(shelf.shadowsFolder, name);
      // Asked again in its turn, since a first checkpoint may be under way.
      const isUsed = (): boolean => shelf.spans.all.some(({ folder }) => shelf.shadowOf(folder).gitDir === gitDir);
      if (!used.has(gitDir)) await shelf.alone({ gitDir }, async () => void (isUsed() || (await remove(gitDir))));
    }
    let total = 0;
    for (const folder of folders) {
      if (shelf.grown.delete(folder) || !this.#bytes.has(folder)) this.#bytes.set(folder, await this.#tidy(folder));
      total += this.#bytes.get(folder) ?? 0;
    }
    return total;
  }

  #tidy(folder: string): Promise<number> {
    const shadow = this.#shelf.shadowOf(folder);
    return this.#shelf.alone(shadow, async () => {
      const kept = this.#shelf.spans.all.filter((span) => span.folder === folder).flatMap(checkpointsOf);
      const last = (await readLast(shadow))?.checkpoint;
      // The index holds on to contents too.
      if (!kept.some(({ tree, manifest }) => tree === last?.tree && manifest === last.manifest))
        await forgetLast(shadow);
      await remove(shadow.pathOf("staging"));
      // Git prunes nothing in a damaged directory, which must not keep the others from being pruned.
      await shadow.keepOnly(kept).catch(() => {});
      return shadow.measureBytes().catch(() => 0);
    });
  }
}

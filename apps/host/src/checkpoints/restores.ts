import { createHash } from "node:crypto";
import type { HostInput, HostReply, RestoreTarget } from "@rejoin/link";
import { type FileRestore, Listeners, RejoinError, type RestorePreview } from "@rejoin/protocol";
import pLimit from "p-limit";
import type { Activity } from "./activity.ts";
import { pathsBetween } from "./compare.ts";
import { cutToFit } from "./limits.ts";
import { type BytePath, toText } from "./paths.ts";
import { type FileRestorePlan, planFileRestore } from "./restore-plan.ts";
import { RestoreWriter } from "./restore-writer.ts";
import type { Checkpoint, Shadow } from "./shadow.ts";
import type { Shelf } from "./shelf.ts";
import { keyOf, type Span } from "./spans.ts";

type Request = HostInput<"restoreFiles">;
type RestoreSpan = Span & Required<Pick<Span, "restore">>;

const isRestore = (span: Span | undefined): span is RestoreSpan => span?.restore !== undefined;

/** Brings a folder back to how it was before a turn, or before another restore, which is how one is undone. */
export class FileRestores {
  readonly changed = new Listeners();
  readonly #shelf: Shelf;
  readonly #activity: Activity;
  readonly #oneAtATime = pLimit(1);

  constructor(shelf: Shelf, activity: Activity) {
    this.#shelf = shelf;
    this.#activity = activity;
  }

  async preview(target: RestoreTarget): Promise<RestorePreview> {
    const shelf = this.#shelf;
    const { folder } = shelf.spans.get(target.before);
    const shadow = shelf.shadowOf(folder);
    this.#activity.assertIdle(folder);
    return this.#alone(shadow, async () => {
      const current = await shelf.take(shadow);
      return this.#describe(shadow, target, current, await this.#plan(shadow, target, current));
    });
  }

  restore(request: Request): Promise<FileRestore> {
    return this.#oneAtATime(async () => {
      const { spans } = this.#shelf;
      const found = spans.find({ kind: "restore", id: request.id });
      const begun = isRestore(found) ? found : undefined;
      if (begun && begun.restore.of !== keyOf(request.before))
        throw new RejoinError("conflict", `The id "${request.id}" has been used for another restore.`);
      if (begun?.restore.isFinished) return outcomeOf(begun);
      const shadow = this.#shelf.shadowOf(spans.get(request.before).folder);
      return this.#activity
        .restoring(shadow.folder, () => this.#alone(shadow, () => this.#run(shadow, request, begun)))
        .finally(() => this.changed.emit());
    });
  }

  /** It waits for a restore that is under way, which would otherwise look as if it had been cut off. */
  async findLatest(conversationId: string): Promise<HostReply<"findLatestRestore">> {
    await this.idle();
    const spans = this.#shelf.spans.all.filter(
      ({ conversationIds, restore }) => conversationIds.includes(conversationId) && restore?.files !== 0,
    );
    const latest = spans.findLast(isRestore);
    return { restore: latest ? outcomeOf(latest) : null, isCurrent: latest !== undefined && latest === spans.at(-1) };
  }

  idle(): Promise<void> {
    return this.#oneAtATime(() => {});
  }

  async #run(shadow: Shadow, request: Request, begun: RestoreSpan | undefined): Promise<FileRestore> {
    const shelf = this.#shelf;
    const plannedAt = Date.now();
    const current = await shelf.take(shadow);
    // On a second try, Undo still goes back to the checkpoint from before the first. A file that has changed since then
    // could not be brought back, so it is left alone.
    const spared = begun && (await pathsBetween(shadow, begun.before, current));
    const plan = await this.#plan(shadow, request, current, spared);
    if (!begun && request.fingerprint) {
      const { fingerprint } = await this.#describe(shadow, request, current, plan);
      if (fingerprint !== request.fingerprint)
        throw new RejoinError("conflict", "The files have changed since the preview. Look at it again.", {
          reason: "changed",
        });
    }
    const writer = new RestoreWriter(shadow, plan, plannedAt);
    try {
      await writer.stage();
      const span = begun ?? (await this.#begin(request, current, plan));
      const failures = await writer.write();
      if (failures.length > 0) throw unfinished(failures);
      // The restore has succeeded even if this fails. The checkpoint only records which changes were the restore's.
      const after = await shelf.take(shadow).catch(() => undefined);
      const finished = { ...span, after, restore: { ...span.restore, kept: plan.kept.length, isFinished: true } };
      await shelf.spans.save({ ...finished, isMixed: begun !== undefined });
      return outcomeOf(finished);
    } finally {
      await writer.discard();
    }
  }

  /** Before the first file changes, so that whatever happens next can be undone. */
  async #begin(
    { id, conversationIds, before }: Request,
    current: Checkpoint,
    plan: FileRestorePlan,
  ): Promise<RestoreSpan> {
    const { spans, clock } = this.#shelf;
    const origin = spans.get(before);
    const counts = { files: plan.steps.length, kept: plan.kept.length };
    const isUndo = origin.restore?.isUndo === false;
    const restore = { of: keyOf(origin), target: origin.before, ...counts, isUndo, isFinished: false };
    // Every conversation that offered an Undo hears that it was used.
    const shownIn = [...new Set([...conversationIds, ...(origin.restore ? origin.conversationIds : [])])];
    const span = { id, at: clock.now(), folder: origin.folder, conversationIds: shownIn, before: current };
    return { ...(await spans.add({ ...span, kind: "restore", restore })), restore };
  }

  async #plan(
    shadow: Shadow,
    target: RestoreTarget,
    current: Checkpoint,
    spared?: Set<BytePath>,
  ): Promise<FileRestorePlan> {
    const { before, after, restore } = this.#shelf.spans.get(target.before);
    // An Undo takes back what the restore did, and leaves later work on other files.
    const only = restore && (await pathsBetween(shadow, before, restore.target));
    if (restore && only && after) {
      const done = await pathsBetween(shadow, before, after);
      for (const path of only) if (!done.has(path)) only.delete(path);
    }
    return planFileRestore(shadow, [current, before], { only, spared });
  }

  async #describe(
    shadow: Shadow,
    target: RestoreTarget,
    now: Checkpoint,
    plan: FileRestorePlan,
  ): Promise<RestorePreview> {
    const others = await this.#changedByOthers(shadow, target, now);
    const steps = plan.steps.map(({ path, from, to }) => ({
      path: toText(path),
      change: from && to ? ("modified" as const) : to ? ("added" as const) : ("deleted" as const),
      byOthers: others.has(path),
    }));
    const marked = steps.filter(({ byOthers }) => byOthers);
    const kept = plan.kept.map((path) => ({ path: toText(path), change: "kept" as const, byOthers: false }));
    return {
      folder: shadow.folder,
      files: cutToFit([...marked, ...steps.filter(({ byOthers }) => !byOthers), ...kept]),
      totals: { files: steps.length, byOthers: marked.length, kept: kept.length },
      fingerprint: createHash("sha256").update(JSON.stringify(steps)).digest("hex"),
    };
  }

  /** The files that changed between the conversation's own spans, and so were changed by somebody else. */
  async #changedByOthers(shadow: Shadow, { before, ownIds }: RestoreTarget, now: Checkpoint): Promise<Set<BytePath>> {
    const { spans } = this.#shelf;
    const asked = spans.get(before);
    // A Redo takes away the same work of others that the first restore did.
    const origin = asked.restore?.isUndo ? this.#firstOf(asked) : asked;
    const own = new Set([keyOf(origin), ...ownIds.map((id) => keyOf({ kind: "turn", id }))]);
    const gaps: [Checkpoint, Checkpoint][] = [];
    let reached = origin.before;
    for (const span of spans.all) {
      if (span.restore && own.has(span.restore.of)) own.add(keyOf(span));
      if (span.order < origin.order || span.folder !== origin.folder) continue;
      if (!own.has(keyOf(span)) || span.isMixed || !span.after) continue;
      gaps.push([reached, span.before]);
      reached = span.after;
    }
    const paths = new Set<BytePath>();
    for (const [from, to] of [...gaps, [reached, now] as const])
      for (const path of await pathsBetween(shadow, from, to)) paths.add(path);
    return paths;
  }

  /** The turn with which a chain of restores began, or the oldest of them if that turn has been pruned. */
  #firstOf(span: Span): Span {
    const earlier = this.#shelf.spans.all.find((one) => keyOf(one) === span.restore?.of);
    return earlier ? this.#firstOf(earlier) : span;
  }

  #alone<Result>(shadow: Shadow, work: () => Promise<Result>): Promise<Result> {
    return this.#shelf.alone(shadow, work).catch((error) => {
      if (error instanceof RejoinError) throw error;
      const { reason, cause = "" } = this.#shelf.explain(error);
      throw new RejoinError("conflict", `The files cannot be restored. ${reason} ${cause}`.trim(), { cause: error });
    });
  }
}

function outcomeOf({ id, at, restore: { files, kept, isFinished, isUndo } }: RestoreSpan): FileRestore {
  return { id, at: new Date(at).toISOString(), files, kept, isFinished, isUndo };
}

function unfinished([first, ...others]: string[]): RejoinError {
  const which = others.length > 0 ? `${first} and ${others.length} more` : first;
  const message = `${which} could not be restored. The other files were, and that can be undone.`;
  return new RejoinError("conflict", message, { reason: "unfinished" });
}

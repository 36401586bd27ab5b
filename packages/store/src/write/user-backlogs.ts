import { tooManyWaiting, weightOf } from "./group-commit.ts";
import type { Mutation } from "./mutation.ts";

/** More than one socket can have waiting before it is slowed down, and well short of what the whole queue takes. */
export const MAX_USER_BACKLOG_BYTES = 40 * 1024 * 1024;

/** Bounds each user's writes that have not been answered, so that many sockets of one cannot fill the queue for all. */
export class UserBacklogs {
  readonly #bytes = new Map<string | null, number>();

  async run<Result>(mutation: Mutation<Result>, submit: () => Promise<Result>): Promise<Result> {
    const { userId } = mutation;
    const bytes = weightOf(mutation);
    const waiting = (): number => this.#bytes.get(userId) ?? 0;
    if (waiting() + bytes > MAX_USER_BACKLOG_BYTES) throw tooManyWaiting();
    this.#bytes.set(userId, waiting() + bytes);
    try {
      return await submit();
    } finally {
      this.#bytes.set(userId, waiting() - bytes);
    }
  }
}

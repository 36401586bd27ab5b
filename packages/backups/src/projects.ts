import { isDeepStrictEqual } from "node:util";
import { type Clock, type Project, RejoinError } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import { type Environment, ProjectResolver } from "@rejoin/transcripts";

/** Gives conversations that begin in Rejoin the project that an import would, so that a repository is one group. */
export class Projects {
  readonly #store: Store;
  readonly #resolver: ProjectResolver;
  #reviewing: Promise<void> | undefined;
  #isClosed = false;

  constructor(store: Store, environment: Environment, clock: Clock) {
    this.#store = store;
    this.#resolver = new ProjectResolver(environment, clock);
  }

  /** Null unless git knows the folder. The folder itself then names the group, as it does for an import. */
  async of(workspace: string | null | undefined): Promise<Project | null> {
    const project = await this.#resolver.resolve(workspace ?? null).catch(() => null);
    return project?.localRoot ? project : null;
  }

  /** Catches up with each folder that has become a repository, or has got another origin. */
  startReview(onError: (error: unknown) => void): void {
    this.#reviewing = this.#review().catch(onError);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#reviewing;
  }

  async #review(): Promise<void> {
    const found = new Map<string | null, Project | null>();
    for (const { id, workspace, project: stored } of await this.#store.listUntranscribed()) {
      if (this.#isClosed) return;
      if (!found.has(workspace)) found.set(workspace, await this.of(workspace));
      const project = found.get(workspace);
      if (!project || isDeepStrictEqual(project, stored)) continue;
      await this.#store
        .mutate({ conversationId: id, userId: null, needs: {}, apply: (draft) => draft.putConversation({ project }) })
        .catch((error) => RejoinError.from(error).code === "not_found" || Promise.reject(error));
    }
  }
}

import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Folder, fullPath, withHome } from "@rejoin/link";
import { ignoreNotFound, type Project, RejoinError, type RouteReply } from "@rejoin/protocol";
import type { HostRow } from "@rejoin/store";
import type { Parts } from "./parts.ts";
import { hostAway } from "./registry.ts";

const RECENT_CONVERSATIONS = 100;

/** Folders on hosts. A host that is away cannot be asked, so what is said of its folders is then taken on trust. */
export class Workspaces {
  readonly #parts: Parts;
  readonly #localWorkspace: string;

  constructor(parts: Parts, localWorkspace: string) {
    this.#parts = parts;
    this.#localWorkspace = localWorkspace;
  }

  /** With its links resolved, which is how agents record it. By default, the host's usual one. */
  async resolve(host: HostRow, given?: string | null): Promise<string> {
    const usual = await this.#usualOf(host);
    const path = posix.resolve(usual, withHome(given ?? usual, await this.homeOf(host)));
    const [folder] = path.includes("\0") ? [] : await this.find(host, [path], true);
    if (!folder?.exists) throw new RejoinError("invalid_query", `There is no folder ${given ?? usual}.`);
    if (folder.isForbidden)
      throw new RejoinError("invalid_query", `The user who runs Rejoin on ${host.name} may not enter ${folder.path}.`);
    return folder.path;
  }

  async find(host: HostRow, paths: string[], existsIfAway = false): Promise<Folder[]> {
    const found = await this.#parts.switchboard.tryCall(host, "findFolders", { paths });
    return found ?? paths.map((path) => ({ path, exists: existsIfAway, isForbidden: false }));
  }

  async browse(host: HostRow, path: string | undefined): Promise<RouteReply<"listFolders">> {
    const full = path ? fullPath(path, await this.homeOf(host)) : await this.#usualOf(host);
    return this.#parts.switchboard.call(host, "listFolders", { path: full });
  }

  async findFiles(host: HostRow, workspace: string, q: string): Promise<RouteReply<"findFiles">> {
    return this.#parts.switchboard.call(host, "findFiles", { workspace: await this.resolve(host, workspace), q });
  }

  /** Its usual one, and then those of its recent conversations. */
  async listRecent(host: HostRow, userId: string): Promise<string[]> {
    const { store } = this.#parts;
    const { conversations } = await store.listConversations(userId, { limit: RECENT_CONVERSATIONS });
    const its = conversations.filter(({ hostId }) => hostId === host.id || (hostId === null && host.isLocal));
    const paths = new Set([await this.#usualOf(host), ...its.flatMap(({ workspace }) => workspace ?? [])]);
    const full = [...paths].filter((path) => posix.isAbsolute(path) && !path.includes("\0"));
    const found = await this.find(host, full, true);
    return full.filter((_, index) => found[index]?.exists);
  }

  /** The project that an import would give, so that a repository is one group. Null unless git knows the folder. */
  async projectOf(host: HostRow, path: string | null | undefined): Promise<Project | null> {
    const project = path ? await this.#parts.switchboard.tryCall(host, "findProject", { path }) : null;
    return project?.localRoot ? project : null;
  }

  /** Catches up with each of a host's folders that has become a repository, or has got another origin. */
  async review(host: HostRow): Promise<void> {
    const { store } = this.#parts;
    const found = new Map<string | null, Project | null>();
    for (const { id, workspace, project: stored } of await store.hosts.listUntranscribed(host)) {
      if (!this.#parts.registry.isLinkedHere(host.id)) return;
      if (!found.has(workspace)) found.set(workspace, await this.projectOf(host, workspace));
      const project = found.get(workspace);
      if (!project || isDeepStrictEqual(project, stored)) continue;
      await store
        .mutate({
          conversationId: id,
          userId: null,
          needs: {},
          apply: (changeset) => changeset.putConversation({ project }),
        })
        .catch(ignoreNotFound);
    }
  }

  async homeOf(host: HostRow): Promise<string> {
    const { facts } = host.facts ? host : await this.#parts.registry.settled(host);
    if (!facts) throw hostAway(host);
    return facts.home;
  }

  async #usualOf(host: HostRow): Promise<string> {
    return this.#parts.registry.isOwn(host) ? this.#localWorkspace : this.homeOf(host);
  }
}

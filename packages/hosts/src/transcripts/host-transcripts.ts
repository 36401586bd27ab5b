import type { Backups, Importers } from "@rejoin/backups";
import { fullPath } from "@rejoin/link";
import type { Repair, Root, RouteInput, RouteReply, Transcript } from "@rejoin/protocol";
import type { HostRow } from "@rejoin/store";
import pLimit from "p-limit";
import type { Parts } from "../parts.ts";
import { hostAway } from "../registry.ts";
import type { Workspaces } from "../workspaces.ts";
import { followedSettingOf, readFollowedRoots } from "./followed-roots.ts";

export interface HostTranscriptsOptions extends Parts {
  backups: Backups;
  importers: Importers;
  workspaces: Workspaces;
}

/** What needs both a transcript's backup and the machine that it is on: following, restoring and repairing. */
export class HostTranscripts {
  readonly #options: HostTranscriptsOptions;
  readonly #oneAtATime = pLimit(1);

  constructor(options: HostTranscriptsOptions) {
    this.#options = options;
  }

  async listRoots(given: HostRow): Promise<Pick<RouteReply<"getImportStatus">, "asked" | "roots">> {
    const { store, registry, workspaces } = this.#options;
    const host = await registry.settled(given);
    const followed = await readFollowedRoots(store.settings, host);
    const keyOf = ({ agent, dir }: Root): string => `${agent} ${dir}`;
    const roots = [
      ...new Map([...(host.facts?.roots ?? []), ...(followed ?? [])].map((root) => [keyOf(root), root])).values(),
    ];
    const folders = await workspaces.find(
      host,
      roots.map(({ dir }) => dir),
    );
    return {
      asked: followed !== null,
      roots: roots.map((root, index) => ({
        ...root,
        exists: folders[index]?.exists ?? false,
        followed: Boolean(followed?.map(keyOf).includes(keyOf(root))),
      })),
    };
  }

  async follow(host: HostRow, given: Root[]): Promise<void> {
    const { store, links, importers, workspaces } = this.#options;
    const home = await workspaces.homeOf(host);
    await store.settings.set(
      followedSettingOf(host),
      given.map(({ agent, dir }) => ({ agent, dir: fullPath(dir, home) })),
    );
    importers.forget(host.name);
    links.announceOrders();
  }

  async describe(id: string): Promise<Transcript> {
    const { store, registry, backups, importers } = this.#options;
    const transcript = await backups.describe(id);
    const { agent, places } = transcript;
    const { conversation } = await backups.find(transcript.conversationId);
    const host = await registry.settled(await this.#options.placing.hostOf(conversation));
    const [agentsOwn, followedHere] = await Promise.all([
      this.#resolved(host, host.facts?.roots.filter((root) => root.agent === agent) ?? []),
      this.#resolved(host, (await readFollowedRoots(store.settings, host)) ?? []),
    ]);
    const here = places.filter((place) => place.host === host.name);
    const isDriven = conversation.sessionId !== null && conversation.hostId === host.id;
    // The agent looks in the first of its own roots, so a file from one of the others, such as an archive, goes there.
    const others = here.map(({ root }) => root).filter((root) => !agentsOwn.includes(root));
    return {
      ...transcript,
      followed:
        here.some(({ root }) => isDriven || followedHere.includes(root)) ||
        places.some((place) => importers.watched.has(place)),
      restoreHost: host.name,
      restoreRoots: [...new Set([...others, ...agentsOwn.slice(0, 1)])],
    };
  }

  async listProblems(): Promise<RouteReply<"listProblems">> {
    const { store, backups } = this.#options;
    const problems = [];
    for (const { id, title } of await store.transcripts.listDamaged()) {
      problems.push(
        ...(await backups.describe(id)).problems.map((problem) => ({ conversationId: id, title, ...problem })),
      );
    }
    return { problems };
  }

  async restoreTranscript(request: RouteInput<"restoreTranscript">): Promise<RouteReply<"restoreTranscript">> {
    return this.#options.switchboard.call(await this.#hostOf(request.id), "restoreTranscript", request);
  }

  /** A second request waits for the first, and then finds only what that could not restore. */
  restoreAll({ project }: RouteInput<"restoreAll">): Promise<RouteReply<"restoreAll">> {
    const { backups, switchboard } = this.#options;
    return this.#oneAtATime(async () => {
      const byHost = new Map<string, { host: HostRow; gone: { id: string; title: string }[] }>();
      for (const lost of await backups.losses.list(project)) {
        const host = await this.#hostOf(lost.id);
        const its = byHost.get(host.id) ?? { host, gone: [] };
        its.gone.push(lost);
        byHost.set(host.id, its);
      }
      const all: RouteReply<"restoreAll"> = { restored: 0, failed: [] };
      for (const { host, gone } of byHost.values()) {
        const outcome = await switchboard.tryCall(host, "restoreAll", { gone });
        const error = hostAway(host).message;
        all.restored += outcome?.restored ?? 0;
        all.failed.push(...(outcome?.failed ?? gone.map(({ id, title }) => ({ conversationId: id, title, error }))));
      }
      return all;
    });
  }

  async repair(request: RouteInput<"repairTranscript">): Promise<Repair> {
    return this.#options.switchboard.call(await this.#hostOf(request.id), "repairTranscript", request);
  }

  async undoRepair(request: RouteInput<"undoRepair">): Promise<void> {
    const { backups, switchboard } = this.#options;
    const { sessionId } = (await backups.find(request.id)).transcript;
    await switchboard.call(await this.#hostOf(request.id), "undoRepair", { ...request, sessionId });
  }

  async #hostOf(id: string): Promise<HostRow> {
    return this.#options.placing.hostOf((await this.#options.backups.find(id)).conversation);
  }

  async #resolved(host: HostRow, roots: Root[]): Promise<string[]> {
    return (
      await this.#options.workspaces.find(
        host,
        roots.map(({ dir }) => dir),
      )
    ).map(({ path }) => path);
  }
}

import { randomBytes } from "node:crypto";
import { HOST_KEY_PREFIX } from "@rejoin/link";
import { hashOfSecret } from "@rejoin/link/node";
import { ignoreNotFound, RejoinError } from "@rejoin/protocol";
import type { HostRow } from "@rejoin/store";
import type { Turns } from "@rejoin/turns";
import { offerPrefixOf } from "./offers.ts";
import type { Parts } from "./parts.ts";
import { trustSettingOf } from "./sessions.ts";
import { followedSettingOf } from "./transcripts/followed-roots.ts";

/** Time enough to install Rejoin on the other machine. */
const TOKEN_LIFETIME_S = 3600;

/** How machines are let in, recognised and shut out. */
export class Pairings {
  readonly #parts: Parts;
  readonly #turns: Turns;

  constructor(parts: Parts, turns: Turns) {
    this.#parts = parts;
    this.#turns = turns;
  }

  async add(name: string): Promise<{ host: HostRow; token: string; expiresIn: number }> {
    const { store, registry } = this.#parts;
    // In hex, since it is pasted into a shell and must never look like an option.
    const token = randomBytes(24).toString("hex");
    const host = await store.hosts.add(name, hashOfSecret(token), TOKEN_LIFETIME_S * 1000);
    await registry.announce();
    return { host, token, expiresIn: TOKEN_LIFETIME_S };
  }

  async pair(token: string, key: string): Promise<HostRow> {
    const { store, registry } = this.#parts;
    const host = await store.hosts.pair(hashOfSecret(token), hashOfSecret(key));
    if (!host)
      throw new RejoinError(
        "unauthenticated",
        "That code is mistyped, has been used, or is too old. Make another in Settings → Machines.",
      );
    await registry.announce();
    return host;
  }

  async findByKey(key: string | undefined): Promise<HostRow | undefined> {
    return key?.startsWith(HOST_KEY_PREFIX) ? this.#parts.store.hosts.findByKey(hashOfSecret(key)) : undefined;
  }

  /** Its conversations and backups stay. A machine that is later added under its name takes them up again. */
  async remove(hostId: string): Promise<void> {
    const { store, registry, links } = this.#parts;
    await registry.refresh();
    const host = registry.find(hostId);
    if (host?.isLocal && (registry.isOwn(host) || registry.linkOf(host))) {
      throw new RejoinError(
        "conflict",
        `${host.name} is a server's own machine. It can be removed once that server has gone.`,
      );
    }
    await store.hosts.remove(hostId);
    links.cutOff(hostId);
    await registry.announce();
    const conversationIds = await store.hosts.listConversationIds(hostId);
    await Promise.all(conversationIds.map((id) => this.#turns.unplace(id, hostId).catch(ignoreNotFound)));
    if (!host) return;
    await store.settings.delete(trustSettingOf(host));
    await store.settings.deleteStartingWith(offerPrefixOf(host));
    if (!host.isLocal) await store.settings.delete(followedSettingOf(host));
  }
}

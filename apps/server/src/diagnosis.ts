import { setTimeout as sleep } from "node:timers/promises";
import type { Finding } from "@rejoin/protocol";
import { isDiskFull, measureDisk } from "@rejoin/store";
import prettyBytes from "pretty-bytes";
import { waysToMend } from "./backup/way-back.ts";
import { OWNER } from "./identity.ts";
import type { Services } from "./services.ts";

const LOW_DISK_BYTES = 1e9;
const MAX_SKEW_MS = 30_000;
/** An importer that is watching checks each minute. */
const RECENT_CHECK_MS = 5 * 60_000;
const HINT_PATIENCE_MS = 1000;

type Outcome = [state: Finding["state"], detail: string];

/** One that does not apply gives nothing. */
const CHECKS: Record<string, (services: Services) => Promise<Outcome | undefined>> = {
  async Database({ store }) {
    const { version, unsafeSettings, bytes } = await store.health.readVitals();
    const what = `${store.exclusive ? "Embedded PostgreSQL" : "PostgreSQL"} ${version}, ${prettyBytes(bytes)}.`;
    if (unsafeSettings.length === 0) return ["ok", what];
    return ["failure", `${what} A crash can lose acknowledged writes. Turn on ${unsafeSettings.join(" and ")}.`];
  },

  async Integrity({ store, dataDir }) {
    const damage = await store.health.findDamage();
    if (damage.length === 0) return ["ok", "No damage was found."];
    const remedy = store.exclusive
      ? waysToMend(dataDir)
      : '"rejoin backup" saves the rest, to load into a new database.';
    return ["failure", `Damaged or missing: ${damage.join(", ")}. ${remedy}`];
  },

  async Archives({ archiver }) {
    if (!archiver) return;
    const { archives, failure } = archiver.status;
    const [latest] = archives;
    if (failure) return ["warning", failure];
    if (!latest) return ["ok", "None yet. The first is made once a server has run for five minutes."];
    return latest.isWhole
      ? ["ok", `The latest is ${latest.file}.`]
      : ["warning", `The latest, ${latest.file}, lacks what was damaged.`];
  },

  async Disk({ store, dataDir }) {
    const { free } = measureDisk(dataDir);
    if (free === Infinity) return;
    const words = `${prettyBytes(free)} free for ${dataDir}.`;
    if (store.exclusive && isDiskFull(dataDir))
      return ["failure", `Only ${words} Nothing is saved until there is more.`];
    return free < LOW_DISK_BYTES ? ["warning", `Only ${words}`] : ["ok", words];
  },

  async Clock({ store }) {
    if (store.exclusive) return;
    const skewMs = Math.abs((await store.health.readVitals()).now - Date.now());
    const words = `${Math.round(skewMs / 1000)} s from the database's.`;
    return skewMs > MAX_SKEW_MS
      ? ["warning", `${words} Grants expire by each server's clock, so set both.`]
      : ["ok", words];
  },

  async Hints({ store }) {
    if (store.exclusive) return;
    if (!store.hints.isHearing) await sleep(HINT_PATIENCE_MS);
    if (store.hints.isHearing) return ["ok", "NOTIFY arrives."];
    const effect = "so another server's changes take up to two seconds to show";
    return ["warning", `NOTIFY does not arrive, ${effect}. Connect directly, or use a pooler's session mode.`];
  },

  async Gateways({ store }) {
    if (store.exclusive) return;
    const names = (await store.roster.list()).map(({ machine, draining }) =>
      draining ? `${machine} (stopping)` : machine,
    );
    return names.length > 0 ? ["ok", `${names.join(", ")}.`] : ["warning", "None is running."];
  },

  async Machines({ hosts }) {
    const own = await hosts.registry.settled(await hosts.registry.get());
    const words = hosts
      .list()
      .map(
        ({ name, online, outdated }) =>
          `${name} (${online ? (outdated ? "connected, and out of date" : "connected") : "not connected"})`,
      );
    const isMissing = hosts.registry.localVariables !== undefined && !hosts.registry.linkOf(own);
    if (isMissing)
      return ["failure", `This server's own host is not running, so no agent can. See host.log in the data folder.`];
    return ["ok", `${words.join(", ")}.`];
  },

  async Transcripts(services) {
    const { roots } = await services.hosts.transcripts.listRoots(await services.hosts.registry.get());
    const { importers, lastBackup } = await services.importers.status();
    const [failure] = importers.flatMap(({ failed }) => failed);
    if (failure) return ["failure", `Not all are backed up. ${failure.file}: ${failure.error}`];
    const followed = roots.filter((root) => root.followed).length;
    const [check] = lastBackup.checks;
    const last = check ? ` The last full check was on ${check.host}, at ${check.at}.` : "";
    if (followed > 0) return ["ok", `Folders followed on this server: ${followed}.${last}`];
    const isImporting = importers.some(({ progress }) => progress);
    if (isImporting || (check && Date.now() - Date.parse(check.at) < RECENT_CHECK_MS))
      return ["ok", `Only another machine or "rejoin import" backs them up.${last}`];
    return ["warning", `None is being backed up. Choose folders on the settings page.${last}`];
  },

  async Search({ store }) {
    const waiting = store.search.index.unindexed(OWNER.id);
    return ["ok", waiting > 0 ? `About ${waiting} messages wait to be indexed.` : "The index is up to date."];
  },

  async "Coding agents"({ hosts }) {
    const host = await hosts.registry.settled(await hosts.registry.get());
    if (!host.facts) return;
    const programs = await hosts.sessions.listAgents(host);
    const halfWay = programs.find(({ state }) => state === "needsAdapter");
    const ready = programs
      .filter(({ state }) => state === "ready")
      .map(({ label, command }) => (command ? `${label} (its command is not checked)` : label));
    return halfWay
      ? ["warning", halfWay.detail]
      : ["ok", ready.length > 0 ? `${ready.join(", ")}.` : "None is on the PATH."];
  },

  async Terminals({ hosts }) {
    const { facts } = await hosts.registry.settled(await hosts.registry.get());
    if (!facts) return;
    return facts.panesUnavailable ? ["warning", facts.panesUnavailable] : ["ok", "node-pty loads."];
  },
};

/** A check that cannot be made is a failure, and stops no other. */
export async function diagnose(services: Services): Promise<Finding[]> {
  const findings = Object.entries(CHECKS).map(async ([name, check]) => {
    const outcome = await check(services).catch((error: Error): Outcome => ["failure", error.message]);
    return outcome ? [{ name, state: outcome[0], detail: outcome[1] }] : [];
  });
  return (await Promise.all(findings)).flat();
}

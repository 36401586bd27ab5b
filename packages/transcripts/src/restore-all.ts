import type { RouteReply } from "@rejoin/protocol";
import { resolveRoot } from "./disk/resolve-root.ts";
import { FORMATS } from "./formats/index.ts";
import { type RestoreOptions, restore } from "./restore.ts";

type Machine = Pick<RestoreOptions, "backupApi" | "environment" | "host" | "clock">;

/** Puts each back where it was on this machine. One that cannot be is reported, and the rest go on. */
export async function restoreAll(
  gone: { id: string; title: string }[],
  machine: Machine,
): Promise<RouteReply<"restoreAll">> {
  const outcome: RouteReply<"restoreAll"> = { restored: 0, failed: [] };
  for (const { id, title } of gone) {
    try {
      await restore({ ...machine, id, root: await rootOf(id, machine), replace: "ifBackedUp" });
      outcome.restored++;
    } catch (error) {
      outcome.failed.push({ conversationId: id, title, error: (error as Error).message });
    }
  }
  return outcome;
}

/** Undefined for any of its agent's own roots, since the agent says which of those to use. */
async function rootOf(id: string, { backupApi, environment, host }: Machine): Promise<string | undefined> {
  const { agent, places } = await backupApi.call("getTranscript", { id });
  const place = places.find((one) => one.host === host);
  if (!place) throw new Error(`It was on ${places[0]?.host ?? "another machine"}. Restore it there.`);
  const ownRoots = await Promise.all(FORMATS[agent].roots(environment).map(resolveRoot));
  return ownRoots.includes(place.root) ? undefined : place.root;
}

import { Root } from "@rejoin/protocol";
import type { HostRow, Settings } from "@rejoin/store";

/** The servers' own hosts share one list. A folder that a machine lacks is simply never found. */
export function followedSettingOf({ id, isLocal }: HostRow): string {
  return isLocal ? "followedRoots" : `followedRoots:${id}`;
}

/** Null until the owner has said. */
export async function readFollowedRoots(settings: Settings, host: HostRow): Promise<Root[] | null> {
  return (
    Root.array()
      .optional()
      .parse(await settings.get(followedSettingOf(host))) ?? null
  );
}

import type { Root } from "@rejoin/protocol";
import type { BackupApi } from "../backup-api.ts";
import { Importer, type ImporterOptions } from "./importer.ts";

/** Imports a few files or folders, each in its resolved root. It sends no status, which would replace the follower's. */
export async function importQuietly(
  places: (Root & { path: string })[],
  options: ImporterOptions,
  signal?: AbortSignal,
): Promise<void> {
  const call: BackupApi["call"] = (name, input) =>
    name === "reportImport" ? Promise.resolve({} as never) : options.backupApi.call(name, input);
  const importer = new Importer({ ...options, backupApi: { call } });
  const targets = (await importer.open(places)).flatMap((root) =>
    places
      .filter(({ agent, dir }) => agent === root.root.agent && dir === root.root.dir)
      .map(({ path }) => ({ root, path })),
  );
  await importer.import(targets, signal);
}

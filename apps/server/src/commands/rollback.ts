import { resolve } from "node:path";
import { printable } from "@rejoin/link/node";
import { checkLoadable, rollBack } from "@rejoin/store";
import { archivesFolder, listArchives } from "../backup/kept-archives.ts";
import { databaseOf, describeLoad, type LoadFlags } from "./backup.ts";
import { report } from "./remote.ts";

export async function rollback(given: string | undefined, options: LoadFlags): Promise<void> {
  const { location, ...database } = databaseOf(options);
  if (process.env.REJOIN_URL || !("folder" in location)) {
    throw new Error("Only the embedded database is rolled back. Unset REJOIN_URL and REJOIN_DATABASE_URL.");
  }
  const { folder } = location;
  const file = given ? resolve(given) : await findLatest(folder);
  const { keepCredentials } = options;
  const done = await rollBack(file, folder, { ...database, keepCredentials }).catch((cause) => {
    throw new Error(`${file} was not loaded. ${cause.message}`, { cause });
  });
  const setAside = done.setAside ? [`The database that was there is now in ${done.setAside}.`] : [];
  report(options, { file, ...done }, [...describeLoad(done, folder, options), ...setAside].join("\n"));
}

/** The newest that is whole, and that this release can load. */
async function findLatest(dataDir: string): Promise<string> {
  for (const { file, isWhole } of listArchives(dataDir)) {
    try {
      if (!isWhole) throw new Error("It was made from a damaged database.");
      await checkLoadable(file);
      return file;
    } catch (error) {
      console.error(printable(`Passed over ${file}. ${(error as Error).message}`));
    }
  }
  throw new Error(`There is no whole archive in ${archivesFolder(dataDir)}. Name one: "rejoin rollback FILE".`);
}

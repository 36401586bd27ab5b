import { UnopenedDatabase } from "../database/failures.ts";
import { type DriverOptions, openDriver } from "../database/open-driver.ts";
import { type ArchiveSink, dumpDatabase } from "./dump.ts";

/** Dumps a database as it stands. It starts no store and no migration, either of which damage could stop. */
export async function dumpUnserved(options: DriverOptions, sink: ArchiveSink): Promise<void> {
  const driver = await openDriver(options);
  try {
    await driver
      .withConnection((query) => query({ sql: "select" }))
      .catch((error) => Promise.reject(new UnopenedDatabase(error)));
    await dumpDatabase(driver, { createdAt: new Date(options.clock.now()), isIdle: true }, sink);
  } finally {
    await driver.close();
  }
}

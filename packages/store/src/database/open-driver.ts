import type { Clock } from "@rejoin/protocol";
import type { Driver } from "./driver.ts";
import { connectPostgres } from "./postgres.ts";

export interface DriverOptions {
  /** A PostgreSQL server, a folder for the embedded database, or one that is open already. */
  location: { url: string } | { folder: string } | { driver: Driver };
  clock: Clock;
  /** Hears of failures that have no caller to be told. */
  onError(error: unknown): void;
}

export async function openDriver({ location, clock, onError }: DriverOptions): Promise<Driver> {
  if ("driver" in location) return location.driver;
  if ("url" in location) return connectPostgres(location.url, onError);
  // Loaded on demand, so that PostgreSQL works even where the embedded database's native lock does not.
  return (await import("./embedded.ts")).openEmbedded(location.folder, clock, onError);
}

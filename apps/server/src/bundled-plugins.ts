import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { BuiltPlugin } from "@rejoin/protocol";
import type { Store } from "@rejoin/store";
import { PANELS_FOLDER } from "./paths.ts";

/** They are installed like any other, so an upgrade replaces them and keeps whether they are enabled. */
export async function installBundledPlugins(store: Store): Promise<void> {
  for (const file of await readdir(PANELS_FOLDER)) {
    await store.plugins.install(BuiltPlugin.parse(JSON.parse(await readFile(join(PANELS_FOLDER, file), "utf8"))), true);
  }
}

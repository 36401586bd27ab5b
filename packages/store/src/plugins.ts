import { createHash } from "node:crypto";
import {
  type BuiltPlugin,
  type JsonObject,
  MAX_PLUGIN_STORAGE_BYTES,
  type Plugin,
  RejoinError,
} from "@rejoin/protocol";
import { and, desc, eq, ne, or, type SQL, sql } from "drizzle-orm";
import type { Database, Db } from "./database/database.ts";
import { pluginStorage, plugins } from "./schema.ts";

export type PluginGeneration = Pick<Plugin, "id" | "generation">;

const { manifest, digest, generation, enabled, bundled } = plugins;
const SUMMARY = { manifest, digest, generation, enabled, bundled };
const NEXT_GENERATION = sql`default`;

const notFound = (id: string): RejoinError => new RejoinError("not_found", `There is no enabled plugin "${id}".`);

/** Installed plugins, whole, so that every process on the database serves the same ones. */
export class Plugins {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  list(): Promise<Plugin[]> {
    return this.#database.run((db) => select(db, undefined));
  }

  /** Unknown and disabled look the same. */
  async getEnabled(id: string): Promise<Plugin> {
    const [plugin] = await this.#database.run((db) => select(db, and(eq(plugins.id, id), eq(enabled, true))));
    if (!plugin) throw notFound(id);
    return plugin;
  }

  /** What a panel was bound to is still what is installed. Null, for a reader that is no panel, always passes. */
  async assertCurrent(bound: PluginGeneration | null): Promise<void> {
    if (bound && (await this.getEnabled(bound.id)).generation !== bound.generation) throw notFound(bound.id);
  }

  async findBuild(id: string, withDigest: string): Promise<BuiltPlugin | undefined> {
    const where = and(eq(plugins.id, id), eq(digest, withDigest), eq(enabled, true));
    return (await this.#database.run((db) => db.select().from(plugins).where(where)))[0];
  }

  /** Adds a plugin or replaces it, keeping its storage and whether it is enabled. Installing the same again does nothing. */
  install(built: BuiltPlugin, isBundled: boolean): Promise<Plugin> {
    const { id } = built.manifest;
    const row = {
      ...built,
      bundled: isBundled,
      digest: createHash("sha256").update(JSON.stringify(built)).digest("hex"),
    };
    return this.#database.transaction(async (db) => {
      if (!isBundled) await assertNotBundled(db, id, "replaced");
      const setWhere = or(ne(digest, row.digest), ne(bundled, isBundled));
      await db
        .insert(plugins)
        .values({ id, ...row })
        .onConflictDoUpdate({ target: plugins.id, set: { ...row, generation: NEXT_GENERATION }, setWhere });
      return get(db, id);
    });
  }

  setEnabled(id: string, to: boolean): Promise<Plugin> {
    return this.#database.run(async (db) => {
      const change = { enabled: to, generation: NEXT_GENERATION };
      await db
        .update(plugins)
        .set(change)
        .where(and(eq(plugins.id, id), ne(enabled, to)));
      return get(db, id);
    });
  }

  /** Its storage goes with it. */
  remove(id: string): Promise<void> {
    return this.#database.run(async (db) => {
      await get(db, id);
      await assertNotBundled(db, id, "removed");
      await db.delete(plugins).where(eq(plugins.id, id));
    });
  }

  async readStorage(pluginId: string, userId: string): Promise<JsonObject> {
    await this.getEnabled(pluginId);
    const [row] = await this.#database.run((db) => db.select().from(pluginStorage).where(storageOf(pluginId, userId)));
    return row?.values ?? {};
  }

  /** An undefined value removes the key. */
  async writeStorage(pluginId: string, userId: string, key: string, value: unknown): Promise<void> {
    await this.getEnabled(pluginId);
    const theirs = storageOf(pluginId, userId);
    await this.#database.transaction(async (db) => {
      await db.insert(pluginStorage).values({ pluginId, userId, values: {} }).onConflictDoNothing();
      const [row] = await db.select().from(pluginStorage).where(theirs).for("update");
      const values = { ...row?.values, [key]: value };
      if (Buffer.byteLength(JSON.stringify(values)) > MAX_PLUGIN_STORAGE_BYTES) {
        throw new RejoinError("too_large", `A plugin can store at most ${MAX_PLUGIN_STORAGE_BYTES} bytes.`);
      }
      await db.update(pluginStorage).set({ values }).where(theirs);
    });
  }
}

async function select(db: Db, where: SQL | undefined): Promise<Plugin[]> {
  const rows = await db.select(SUMMARY).from(plugins).where(where).orderBy(desc(bundled), plugins.id);
  return rows.map(({ manifest: fields, digest: version, ...state }) => ({
    ...fields,
    ...state,
    panelPath: `/panels/${fields.id}/${version}`,
  }));
}

async function get(db: Db, id: string): Promise<Plugin> {
  const [plugin] = await select(db, eq(plugins.id, id));
  if (!plugin) throw new RejoinError("not_found", `There is no plugin "${id}".`);
  return plugin;
}

async function assertNotBundled(db: Db, id: string, verb: string): Promise<void> {
  if ((await db.$count(plugins, and(eq(plugins.id, id), eq(bundled, true)))) === 0) return;
  throw new RejoinError("conflict", `"${id}" ships with Rejoin. It can be disabled, but not ${verb}.`);
}

function storageOf(pluginId: string, userId: string): SQL | undefined {
  return and(eq(pluginStorage.pluginId, pluginId), eq(pluginStorage.userId, userId));
}

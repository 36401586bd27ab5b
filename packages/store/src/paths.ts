import { fileURLToPath } from "node:url";

// This file is three folders below the project's root, and so is the bundle that it ends up in, apps/server/dist.
const fromRoot = (path: string): string => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

export const MIGRATIONS_FOLDER = fromRoot("drizzle");
export const EMBEDDED_WORKER_FILE = fromRoot("packages/store/dist/embedded-worker.js");

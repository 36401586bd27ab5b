import { join } from "node:path";
import { fileURLToPath } from "node:url";
import envPaths from "env-paths";

// Right both from here and from the bundle in ../dist.
export const PAGES_FOLDER = fileURLToPath(new URL("../../web/out", import.meta.url));
export const HOST_PROGRAM = fileURLToPath(new URL("../../host/dist/host.js", import.meta.url));
export const PANELS_FOLDER = fileURLToPath(new URL("../../../packages/panels/dist", import.meta.url));

export function usualDataDir(): string {
  return process.env.REJOIN_DATA_DIR?.trim() ? process.env.REJOIN_DATA_DIR : envPaths("rejoin", { suffix: "" }).data;
}

export function usualServiceSettings(): string {
  return join(envPaths("rejoin", { suffix: "" }).config, "service.json");
}

import * as z from "zod";
import { choices } from "./choices.ts";
import { MAX_PLUGIN_LENGTH } from "./limits.ts";
import { Natural } from "./records.ts";
import { tooLarge } from "./validate.ts";

export const MANIFEST_FILE = "manifest.json";

export const Capability = z.enum(["read:messages", "write:stars"]);
export type Capability = z.infer<typeof Capability>;

export const Manifest = z.object({
  id: z.string().regex(/^[a-z0-9][a-z0-9-]{0,63}$/, "must be up to 64 lower-case letters, digits or hyphens"),
  title: z.string().trim().min(1, "must not be blank").max(60),
  entry: z.string().regex(/\.(tsx?|jsx?|mjs)$/, "must name a .tsx, .ts, .jsx or .js file"),
  capabilities: choices(Capability),
});
export type Manifest = z.infer<typeof Manifest>;

/** A plugin's folder, bundled. Its images and fonts are inside these two. */
export const BuiltPlugin = z
  .object({ manifest: Manifest, script: z.string(), style: z.string() })
  .refine(
    ({ script, style }) => script.length + style.length <= MAX_PLUGIN_LENGTH,
    tooLarge(`The bundled plugin is over the limit of ${MAX_PLUGIN_LENGTH} characters.`),
  );
export type BuiltPlugin = z.infer<typeof BuiltPlugin>;

export const Plugin = Manifest.extend({
  enabled: z.boolean(),
  /** It ships with Rejoin, and can be disabled but not removed. */
  bundled: z.boolean(),
  /** Goes up with every change, which ends the panels that were bound before it. */
  generation: Natural,
  /** Where its panel's page is served. */
  panelPath: z.string(),
});
export type Plugin = z.infer<typeof Plugin>;

/** Hidden files and installed packages are no part of a folder that is sent to be built. */
export function isPluginSource(path: string): boolean {
  return !path.split("/").some((name) => name.startsWith(".") || name === "node_modules");
}

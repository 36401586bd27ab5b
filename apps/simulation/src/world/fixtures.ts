// What every run begins with.
import { HOST_KEY_PREFIX } from "@rejoin/link";
import type { BuiltPlugin, Manifest } from "@rejoin/protocol";

export const ORIGIN = "http://localhost";
export const OWNER_TOKEN = "the-owner's-token";
export const GUEST_ID = "guest";
export const PLUGIN_ID = "outline";
export const CONVERSATION_IDS = ["busy", "quiet"] as const;
/** The conversation with an agent that every run begins with. */
export const TALK_ID = "talk";
export const AGENT_IDS = ["demo", "model"] as const;
/** Of every host and server, so that none is outdated. */
export const BUILD = "simulated";
export const HOST_NAME = "desktop";
export const HOST_KEY = `${HOST_KEY_PREFIX}the-desktop's-key`;
/** The conversations that are placed on the paired host. */
export const CODING_IDS = ["refactor", "review"] as const;
export const CODING_AGENT_ID = "codex";

export function pluginBuiltAt(time: number): BuiltPlugin {
  const manifest: Manifest = { id: PLUGIN_ID, title: "Outline", entry: "index.ts", capabilities: ["read:messages"] };
  return { manifest, script: `// Built at ${time}.`, style: "" };
}

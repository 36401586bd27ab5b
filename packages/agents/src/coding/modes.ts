// Left to themselves, most agents start in a mode in which a model decides what may run. Nobody agreed to that.
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Environment } from "@rejoin/transcripts";
import { parse as parseToml } from "smol-toml";
import * as z from "zod";

/** Claude Code's, Codex's and Gemini CLI's. In some a model decides what may run, and in the others anything may. */
export const MODES_THAT_ASK_NOBODY = ["auto", "bypassPermissions", "agent", "agent-full-access", "yolo"];
/** These edit files without asking. The first two also let a command delete files. */
export const MODES_THAT_CHANGE_FILES = ["acceptEdits", "workspace-write", "autoEdit"];

export interface ModeRule {
  /** Modes that a session can start in although the person has not configured them. */
  unbidden: string[];
  /** The mode that asks the person. */
  asking: string;
  /** What the person's own settings ask for. */
  configured(environment: Environment, folder: string): Promise<string | undefined>;
}

const ClaudeSettings = z.object({ permissions: z.object({ defaultMode: z.string() }) });

export const CLAUDE_MODES: ModeRule = {
  // A resume takes its mode from the transcript, where a flag in a terminal may have put it.
  unbidden: ["auto", "bypassPermissions"],
  asking: "default",
  async configured({ env, home }, folder) {
    // The folder's shared `settings.json` is not the person's own.
    const own = join(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "settings.json");
    const files = [join(folder, ".claude/settings.local.json"), own];
    const settings = await Promise.all(files.map((file) => readSettings(file, JSON.parse, ClaudeSettings)));
    return settings.find(Boolean)?.permissions.defaultMode;
  },
};

const CodexPermissions = z
  .object({
    sandbox_mode: z.string(),
    default_permissions: z.string(),
    approval_policy: z.unknown(),
    approvals_reviewer: z.string(),
  })
  .partial();
const CodexConfig = CodexPermissions.extend({
  profile: z.string().optional(),
  profiles: z.record(z.string(), CodexPermissions).optional(),
}).transform(({ profile = "", profiles, ...base }) => ({ ...base, ...profiles?.[profile] }));

/** The narrowest first. */
const CODEX_MODE_IDS = ["read-only", "workspace-write", "agent", "agent-full-access"];

export const CODEX_MODES: ModeRule = {
  unbidden: ["agent"],
  asking: "read-only",
  async configured({ env, home }, folder) {
    if (env.INITIAL_AGENT_MODE) return env.INITIAL_AGENT_MODE;
    const files = [env.CODEX_HOME || join(home, ".codex"), join(folder, ".codex")].map((dir) =>
      join(dir, "config.toml"),
    );
    const [own, project] = await Promise.all(files.map((file) => readSettings(file, parseToml, CodexConfig)));
    // A folder's settings can narrow the person's, and never widen them.
    const modes = [codexModeOf({ ...own }), codexModeOf({ ...own, ...project })];
    return CODEX_MODE_IDS.find((id) => modes.includes(id));
  },
};

/** The adapter's widest mode that allows no more than the settings do. */
function codexModeOf(settings: z.infer<typeof CodexPermissions>): string {
  const { default_permissions: profile, approval_policy: policy, approvals_reviewer: reviewer } = settings;
  const sandbox = profile?.replace(/^:/, "") ?? settings.sandbox_mode ?? "";
  if (policy === "untrusted" || !["workspace", "workspace-write", "danger-full-access"].includes(sandbox)) {
    return "read-only";
  }
  if (sandbox === "danger-full-access" && policy === "never") return "agent-full-access";
  return reviewer === "auto_review" ? "agent" : "workspace-write";
}

/** opencode has no mode that asks, and allows everything until its settings say otherwise. A variable overrides those. */
export async function opencodeVariables({ env, home }: Environment, folder: string): Promise<NodeJS.ProcessEnv> {
  const own = join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");
  const folders = [own, env.OPENCODE_CONFIG_DIR || own, "/etc/opencode"];
  for (let dir = folder; !folders.includes(dir); dir = dirname(dir)) folders.push(dir, join(dir, ".opencode"));
  const files = folders.flatMap((dir) => [join(dir, "opencode.json"), join(dir, "opencode.jsonc")]);
  files.push(join(own, "config.json"), env.OPENCODE_CONFIG ?? "");
  const texts = await Promise.all(files.map((file) => readSettings(file, String, z.string())));
  const isConfigured = /"(permission|tools)"\s*:/.test([...texts, env.OPENCODE_CONFIG_CONTENT].join());
  return isConfigured ? {} : { OPENCODE_PERMISSION: JSON.stringify({ edit: "ask", bash: "ask" }) };
}

/** A file that cannot be read grants nothing. */
async function readSettings<Settings>(
  path: string,
  parse: (text: string) => unknown,
  schema: z.ZodType<Settings>,
): Promise<Settings | undefined> {
  try {
    return schema.parse(parse(new TextDecoder().decode(await readFile(path))));
  } catch {
    return undefined;
  }
}

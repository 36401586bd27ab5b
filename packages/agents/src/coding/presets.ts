import type { Environment } from "@rejoin/transcripts";
import { CLAUDE_MODES, CODEX_MODES, type ModeRule, opencodeVariables } from "./modes.ts";

export interface Adapter {
  package: string;
  version: string;
  bin: string;
}

export interface Preset {
  id: string;
  label: string;
  /** The ordinary command, which people have. */
  cli: string;
  /** Either the CLI speaks the protocol, given these arguments, or an adapter does. */
  speaks: string[] | Adapter;
  install: string;
  signIn: string;
  /** Slash commands after which it writes to a session whose id Rejoin is never told. */
  sessionSwitches?: string[];
  modes?: ModeRule;
  /** Variables that it is given, unless the person has set them. */
  variables?(environment: Environment, folder: string): Promise<NodeJS.ProcessEnv>;
}

export const PRESETS: Preset[] = [
  {
    id: "claude",
    label: "Claude Code",
    cli: "claude",
    // It declares Node 22, but the tests run it on 20.
    speaks: { package: "@agentclientprotocol/claude-agent-acp", version: "0.117.1", bin: "claude-agent-acp" },
    install: "npm install -g @anthropic-ai/claude-code",
    signIn: 'run "claude" and then /login',
    sessionSwitches: ["/clear", "/new", "/reset"],
    modes: CLAUDE_MODES,
  },
  {
    id: "codex",
    label: "Codex",
    cli: "codex",
    speaks: { package: "@agentclientprotocol/codex-acp", version: "2.13.0", bin: "codex-acp" },
    install: "npm install -g @openai/codex",
    signIn: 'run "codex login"',
    modes: CODEX_MODES,
  },
  {
    id: "gemini",
    label: "Gemini CLI",
    cli: "gemini",
    speaks: ["--acp"],
    install: "npm install -g @google/gemini-cli",
    signIn: 'run "gemini" and choose how to sign in',
    // The person has trusted the folder by then. Without this, Gemini CLI would silently leave out the folder's
    // GEMINI.md.
    variables: async () => ({ GEMINI_CLI_TRUST_WORKSPACE: "true" }),
  },
  {
    id: "opencode",
    label: "opencode",
    cli: "opencode",
    speaks: ["acp"],
    install: "npm install -g opencode-ai",
    signIn: 'run "opencode auth login"',
    variables: opencodeVariables,
  },
];

/** By its id, or by its adapter's own name for itself. */
export function presetOf(id: string, adapterName?: string): Preset | undefined {
  const isAdapter = ({ speaks }: Preset): boolean => !Array.isArray(speaks) && speaks.package === adapterName;
  return PRESETS.find(isAdapter) ?? PRESETS.find((preset) => preset.id === id);
}

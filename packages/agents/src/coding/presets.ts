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
}

export const PRESETS: Preset[] = [
  {
    id: "claude",
    label: "Claude Code",
    cli: "claude",
    // Later versions need Node 22.
    speaks: { package: "@agentclientprotocol/claude-agent-acp", version: "0.49.0", bin: "claude-agent-acp" },
    install: "npm install -g @anthropic-ai/claude-code",
    signIn: 'run "claude" and then /login',
    sessionSwitches: ["/clear", "/new", "/reset"],
  },
  {
    id: "codex",
    label: "Codex",
    cli: "codex",
    speaks: { package: "@agentclientprotocol/codex-acp", version: "2.13.0", bin: "codex-acp" },
    install: "npm install -g @openai/codex",
    signIn: 'run "codex login"',
  },
  {
    id: "gemini",
    label: "Gemini CLI",
    cli: "gemini",
    speaks: ["--acp"],
    install: "npm install -g @google/gemini-cli",
    signIn: 'run "gemini" and choose how to sign in',
  },
  {
    id: "opencode",
    label: "opencode",
    cli: "opencode",
    speaks: ["acp"],
    install: "npm install -g opencode-ai",
    signIn: 'run "opencode auth login"',
  },
];

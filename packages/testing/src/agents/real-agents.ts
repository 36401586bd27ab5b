// The settings with which real agents talk to a mock provider, and to nothing else.
import { createHash } from "node:crypto";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { writeTo } from "../transcript-files.ts";

export const AGENT_PACKAGES = [
  "@agentclientprotocol/claude-agent-acp@0.117.1",
  "@agentclientprotocol/codex-acp@2.13.0",
  "@google/gemini-cli@0.72.0",
  "opencode-ai@1.19.5",
];
const digest = createHash("sha256").update(AGENT_PACKAGES.join()).digest("hex").slice(0, 8);
export const AGENTS_FOLDER = fileURLToPath(
  new URL(`../../../../node_modules/.cache/agents-${digest}`, import.meta.url),
);
export const AGENTS_BIN = join(AGENTS_FOLDER, "node_modules/.bin");

const codexConfig = (url: string): string => `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, remote_plugin = false, apps = false }
model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_KEY", wire_api = "responses", request_max_retries = 1, stream_max_retries = 1 }
`;

const GEMINI_SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: "gemini-api-key" } },
  model: { name: "gemini-2.5-flash" },
};

const opencodeSettings = (url: string): object => ({
  model: "mock/mock-model",
  autoupdate: false,
  enabled_providers: ["mock"],
  provider: {
    mock: {
      npm: "@ai-sdk/anthropic",
      options: { baseURL: `${url}/v1`, apiKey: "dummy" },
      models: { "mock-model": {} },
    },
  },
});

export function writeAgentSettings(home: string, providerUrl: string): void {
  writeTo(join(home, ".codex/config.toml"), codexConfig(providerUrl));
  writeTo(join(home, ".gemini/settings.json"), JSON.stringify(GEMINI_SETTINGS));
  writeTo(join(home, ".config/opencode/opencode.json"), JSON.stringify(opencodeSettings(providerUrl)));
}

/** Node is linked to, since its own folder can hold the agents that the machine's user has installed. */
export function agentVariables(home: string, providerUrl: string): NodeJS.ProcessEnv {
  const bin = join(home, "bin");
  mkdirSync(bin);
  symlinkSync(process.execPath, join(bin, "node"));
  // opencode's install script, which is not run, would put this in place.
  const opencode = `node_modules/opencode-${process.platform}-${process.arch}/bin/opencode`;
  symlinkSync(join(AGENTS_FOLDER, opencode), join(bin, "opencode"));
  return {
    PATH: [bin, AGENTS_BIN, "/usr/bin", "/bin"].join(":"),
    TMPDIR: home,
    SHELL: "/bin/sh",
    NO_BROWSER: "1",
    MOCK_KEY: "dummy",
    GEMINI_API_KEY: "dummy",
    GOOGLE_GEMINI_BASE_URL: providerUrl,
    GEMINI_CLI_NO_RELAUNCH: "true",
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: providerUrl,
    // Its ten retries take minutes.
    CLAUDE_CODE_MAX_RETRIES: "1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  };
}

// The settings with which real agents talk to a mock provider, and to nothing else.
import { join } from "node:path";
import { writeTo } from "../transcript-files.ts";

const codexConfig = (url: string): string => `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, remote_plugin = false, apps = false }
model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_KEY", wire_api = "responses" }
`;

const GEMINI_SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: "gemini-api-key" } },
  model: { name: "gemini-2.5-flash" },
};

export function writeAgentSettings(home: string, providerUrl: string): void {
  writeTo(join(home, ".codex/config.toml"), codexConfig(providerUrl));
  writeTo(join(home, ".gemini/settings.json"), JSON.stringify(GEMINI_SETTINGS));
}

export function agentVariables(providerUrl: string): NodeJS.ProcessEnv {
  return {
    SHELL: "/bin/sh",
    NO_BROWSER: "1",
    MOCK_KEY: "dummy",
    INITIAL_AGENT_MODE: "read-only",
    GEMINI_API_KEY: "dummy",
    GOOGLE_GEMINI_BASE_URL: providerUrl,
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    GEMINI_CLI_NO_RELAUNCH: "true",
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: providerUrl,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
}

export { AgentCatalog } from "./agent-catalog.ts";
export { changePreferences, readPreferences } from "./preferences.ts";
export { decideResume, type ResumeRequest } from "./resume-decision.ts";
export { TurnRunner } from "./turns/turn-runner.ts";

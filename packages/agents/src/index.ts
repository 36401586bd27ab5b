export { AgentCatalog } from "./agent-catalog.ts";
export { CodingAgents } from "./coding/coding-agents.ts";
export { assertClosed } from "./coding/open-elsewhere.ts";
export { changePreferences, readPreferences } from "./preferences.ts";
export { decideResume, type ResumeRequest } from "./resume-decision.ts";
export { homeElsewhere } from "./turns/placement.ts";
export { retractPrompt } from "./turns/retract.ts";
export { TurnRunner } from "./turns/turn-runner.ts";

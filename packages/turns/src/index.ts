export { AgentSettings } from "./agent-settings.ts";
export { HeldTurns } from "./held-turns.ts";
export { readHistory, TRUSTED_AUTHORS } from "./history.ts";
export { retractPrompt } from "./retract.ts";
export { stopAll } from "./stop-all.ts";
export { type Placement, Turns } from "./turns.ts";

export { AgentCatalog } from "./agent-catalog.ts";
export { TurnRunner } from "./turns/turn-runner.ts";

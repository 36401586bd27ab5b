export { type Agent, type AgentEvent, CutShort } from "./agent.ts";
export { chatAgent } from "./chat-agent.ts";
export { CodingAgents } from "./coding/coding-agents.ts";
export { assertClosed } from "./coding/open-elsewhere.ts";

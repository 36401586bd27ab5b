export { type Agent, type AgentEvent, CutShort, LimitReached, type TurnControls } from "./agent.ts";
export { AttachmentFolder } from "./attachments/attachment-folder.ts";
export { chatAgent } from "./chat-agent.ts";
export { CodingAgents } from "./coding/coding-agents.ts";
export type { FolderWatch } from "./coding/folder-watch.ts";
export { assertClosed } from "./coding/open-elsewhere.ts";

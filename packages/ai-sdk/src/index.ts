export { RejoinBackend, RejoinError } from "@rejoin/client";
export type { ChatRequest } from "./chat-request.ts";
export { type ChatHistory, importChat } from "./import-chat.ts";
export { type RecordOptions, recordChat } from "./record-chat.ts";
export { RejoinChatTransport, type RejoinChatTransportOptions } from "./transport.ts";

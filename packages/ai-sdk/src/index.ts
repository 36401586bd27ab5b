export { RejoinBackend } from "@rejoin/client";
export type { ChatRequest } from "./chat-request.ts";
export { type RecordOptions, recordChat } from "./record-chat.ts";
export { RejoinChatTransport, type RejoinChatTransportOptions } from "./transport.ts";

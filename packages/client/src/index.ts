export {
  type Attachment,
  type Conversation,
  type Message,
  type MessagePatch,
  RejoinError,
  type Turn,
} from "@rejoin/protocol";
export { Api, type ApiOptions } from "./api.ts";
export { type BackendOptions, type ForEndUser, RejoinBackend } from "./backend/backend.ts";
export type { History, ImportResult } from "./backend/import-history.ts";
export type { TurnEnding, TurnOptions, TurnWriter, WriterStatus } from "./backend/turn-writer.ts";
export { type BrowserDatabase, inTransaction, type Transaction } from "./browser-database.ts";
export { browserPlatform } from "./browser-platform.ts";
export { type ClientOptions, RejoinClient } from "./client.ts";
export { Connection, type ConnectionStatus } from "./connection.ts";
export type { ConversationSync, SnapshotCache, SyncStatus } from "./conversation/conversation-sync.ts";
export { copyOf, type SnapshotCopy } from "./conversation/copy.ts";
export type { Receipt } from "./conversation/receipt.ts";
export type { Snapshot } from "./conversation/snapshot.ts";
export { follow } from "./follow.ts";
export type { OutboxEntry } from "./outbox/outbox.ts";
export { indexedDbStorage, memoryStorage, type OutboxStorage, type Prompt } from "./outbox/storage.ts";
export { type PaneDisplay, PaneLink } from "./pane-link.ts";
export { PanelHost } from "./panel/panel-host.ts";
export { PanelScope } from "./panel/panel-scope.ts";
export type { Platform, Socket } from "./platform.ts";
export { type Patience, unlessSilent } from "./timing.ts";
export type { GetToken } from "./tokens.ts";

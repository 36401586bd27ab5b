export type { Accounts } from "./accounts.ts";
export type { Dump } from "./archive/dump.ts";
export { dumpUnserved } from "./archive/dump-unserved.ts";
export type { ArchiveSummary } from "./archive/format.ts";
export { checkLoadable, loadArchive } from "./archive/load.ts";
export { checkArchive } from "./archive/read.ts";
export { rollBack } from "./archive/roll-back.ts";
export { coalesced } from "./coalesced.ts";
export { clusterIn, syncPath } from "./database/cluster-folder.ts";
export { assertRoomForBackup, isDiskFull, measureDisk } from "./database/disk-room.ts";
export { type Driver, HINT_CHANNEL, type Query, type Statement } from "./database/driver.ts";
export { UnopenedDatabase } from "./database/failures.ts";
export type { DriverOptions } from "./database/open-driver.ts";
export { PreparedStatements } from "./database/prepared-statements.ts";
export { type Audience, isWaitingRequest } from "./events.ts";
export { type Hint, mentions } from "./hints.ts";
export type { PluginGeneration } from "./plugins.ts";
export { changePreferences, readPreferences } from "./preferences.ts";
export type { PushDevice } from "./push-targets.ts";
export { allPages } from "./read/all-pages.ts";
export type { Access, UserAccess } from "./read/conversations.ts";
export type { FeedRead } from "./read/feed.ts";
export type { MessageQuery, Page, PageQuery } from "./read/pages.ts";
export type { Lease } from "./read/turn-lists.ts";
export type { FeedSlice } from "./records.ts";
export type {
  ConversationRow,
  EpochStarts,
  HostRow,
  PaneRow,
  ReaderCheckpoint,
  Reading,
  RevisionRow,
  TurnRow,
} from "./schema.ts";
export type { Settings } from "./settings.ts";
export { type History, Store, type Watermark } from "./store.ts";
export type { Aliases } from "./transcripts/imported-rows.ts";
export type { DrivenTurn, StoredTranscript } from "./transcripts/transcripts.ts";
export type { ChangingTurn } from "./turn-changes.ts";
export { isWritersLease } from "./write/api-write.ts";
export type { Changeset, ConversationFields } from "./write/changeset.ts";
export type { Commit } from "./write/difference.ts";
export { demandsOf, type Needs } from "./write/mutation.ts";

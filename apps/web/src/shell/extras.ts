// One chunk of all that a first view can do without, but that should work with no network afterwards.
export { default as remend } from "remend";
export { ObstacleNote } from "../agents/obstacle-note.tsx";
export { SessionDialog } from "../agents/session-dialog.tsx";
export { DiffLines } from "../messages/diff-lines.tsx";
export { SearchPalette } from "../search/search-palette.tsx";
export { Sections } from "../settings/sections.tsx";
export { TerminalDock } from "../terminals/terminal-dock.tsx";
export { BackupDialog } from "../transcripts/backup-dialog.tsx";
export { GoneHistory } from "../transcripts/gone-history.tsx";
export { ImportActivity } from "../transcripts/import-activity.tsx";
export { RepairOffer } from "../transcripts/repair-offer.tsx";
export { RestoreDialog } from "../transcripts/restore-dialog.tsx";
export { SessionLink } from "../transcripts/session-link.tsx";
export { ConversationDialog } from "./conversation-dialogs.tsx";

// One chunk of all that a first view can do without, but that should work with no network afterwards.
export { default as remend } from "remend";
export { ObstacleNote } from "../agents/obstacle-note.tsx";
export { SessionDialog } from "../agents/session-dialog.tsx";
export { DiffLines } from "../messages/diff-lines.tsx";
export { OpenPanels } from "../panels/panel-layouts.tsx";
export { highlight } from "../search/highlight.ts";
export { locate } from "../search/locate.ts";
export { SearchPalette } from "../search/search-palette.tsx";
export { Sections } from "../settings/sections.tsx";
export { TerminalDock } from "../terminals/terminal-dock.tsx";
export { BackupOffer } from "../transcripts/backup-offer.tsx";
export { DamageNote } from "../transcripts/damage-note.tsx";
export { ImportActivity } from "../transcripts/import-activity.tsx";
export { SessionLink } from "../transcripts/session-link.tsx";
export { TranscriptBar } from "../transcripts/transcript-bar.tsx";
export { ConversationActions } from "./conversation-actions.tsx";

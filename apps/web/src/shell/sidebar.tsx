import { type ListFilter, useConnectionStatus, useRead } from "@rejoin/react";
import { Archive, ArchiveX, ArrowLeft, Clock, FolderTree, Search, Settings, SquarePen, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "../lib/navigation.tsx";
import { useSession } from "../lib/session.ts";
import { useStoredText } from "../lib/use-stored-text.ts";
import { searchRequests } from "../search/search-launcher.tsx";
import { IconButton } from "../ui/button.tsx";
import { Logo } from "../ui/notices.tsx";
import { ROW } from "../ui/row.ts";
import { ageOf, ConversationList, UndeliveredList } from "./conversation-list.tsx";
import { OnceLoaded } from "./once-loaded.tsx";
import { ProjectGroups } from "./project-groups.tsx";
import { CHATS, GONE, PINNED } from "./use-recent-conversations.ts";

const SCREEN_LINK = `${ROW} aria-[current]:bg-tint aria-[current]:text-ink`;

const VIEWS = {
  chats: { filter: CHATS, heading: "", empty: "Your conversations will appear here." },
  archived: { filter: { archived: "true", versions: "false" }, heading: "Archived", empty: "Nothing is archived." },
};
const filterOf = (view: keyof typeof VIEWS): ListFilter => ({ ...VIEWS[view].filter, subagents: "false" });

export function Sidebar({ onNavigate }: { onNavigate?(): void }): ReactNode {
  const [view, setView] = useState<keyof typeof VIEWS>("chats");
  const [order, setOrder] = useStoredText("rejoin.list-order");
  const session = useSession();
  const status = useConnectionStatus();
  const projects = useRead("listProjects", filterOf("chats")).data?.projects ?? [];
  const gone = useRead("listProjects", GONE).data?.projects ?? [];
  const goneCount = gone.reduce((sum, { conversations }) => sum + conversations, 0);
  const canGroup = view === "chats" && projects.some(({ name }) => name);
  const { heading, empty } = VIEWS[view];
  const search = (): void => {
    onNavigate?.();
    searchRequests.emit();
  };

  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: it only hears its links' clicks, which Enter makes too.
    <nav
      aria-label="Conversations"
      className="flex h-full flex-col bg-panel overflow-y-auto pb-(--safe-bottom)"
      // Not while capturing: the link would be unmounted before it had handled the click, and the page would load again.
      onClick={(event) => (event.target as Element).closest("a:not([download])") && onNavigate?.()}
    >
      <div className="flex h-13 shrink-0 items-center gap-2.5 pr-2 pl-4 font-semibold tracking-tight">
        <Link href="/" title="Home" className="flex min-h-11 items-center gap-2.5">
          <Logo className="size-6" />
          Rejoin
        </Link>
        {canGroup && (
          <IconButton
            icon={order ? FolderTree : Clock}
            label={order ? "Group by project" : "Sort by time"}
            className="ml-auto"
            onClick={() => setOrder(order ? "" : "time")}
          />
        )}
      </div>
      <div className="px-2 pb-1 font-medium">
        <Link href="/" className={ROW} aria-keyshortcuts="Control+Shift+O Meta+Shift+O">
          <SquarePen className="size-4 text-muted" />
          New chat
        </Link>
        <button type="button" className={ROW} onClick={search} aria-keyshortcuts="Control+K Meta+K">
          <Search className="size-4 text-muted" />
          Search
        </button>
      </div>
      <UndeliveredList />
      <div
        data-stale={status !== "online" || undefined}
        className="min-h-24 flex-1 overflow-y-auto px-2 pb-2 transition-[color,filter] data-stale:text-muted data-stale:grayscale data-stale:delay-700 data-stale:**:animate-none"
      >
        {view === "chats" && <ConversationList filter={PINNED} headingOf={() => "Pinned"} />}
        {canGroup && !order ? (
          <ProjectGroups projects={projects} filter={filterOf(view)} />
        ) : (
          <ConversationList filter={filterOf(view)} headingOf={heading ? () => heading : ageOf} empty={empty} />
        )}
      </div>
      {status === "offline" && <p className="px-4.5 py-2 text-muted text-xs">This list may be out of date.</p>}
      {session?.isOwner && <OnceLoaded name="ImportActivity" />}
      <div className="border-t p-2 text-muted">
        {goneCount > 0 && (
          <Link href="/gone" className={SCREEN_LINK}>
            <ArchiveX className="size-4" />
            Gone from disk
            <span className="ml-auto text-xs tabular-nums">{goneCount}</span>
          </Link>
        )}
        <button type="button" className={ROW} onClick={() => setView(view === "chats" ? "archived" : "chats")}>
          {view === "chats" ? <Archive className="size-4" /> : <ArrowLeft className="size-4" />}
          {view === "chats" ? "Archived" : "Back to chats"}
        </button>
        <Link href="/trash" className={SCREEN_LINK}>
          <Trash2 className="size-4" />
          Trash
        </Link>
        <Link href="/settings" className={SCREEN_LINK}>
          <Settings className="size-4" />
          Settings
          {session?.isOwner === false && <span className="ml-auto truncate text-xs">{session.user.name}</span>}
        </Link>
      </div>
    </nav>
  );
}

import { type ReactNode, useState } from "react";
import { OutageAnnouncer } from "../chat/announcer.tsx";
import { navigate } from "../lib/navigation.tsx";
import { useOnDemand } from "../lib/on-demand.ts";
import { useMedia } from "../lib/use-media.ts";
import { useShortcut } from "../lib/use-shortcut.ts";
import { UpgradeNotice } from "../offline/upgrade-notice.tsx";
import { SearchLauncher } from "../search/search-launcher.tsx";
import { Modal } from "../ui/modal.tsx";
import { PageTitle } from "../ui/page-title.tsx";
import { ListButton } from "./attention.tsx";
import { AutoResume } from "./auto-resume.tsx";
import { extras } from "./load-extras.ts";
import { CannotSaveNotice, TurnedAwayNotice } from "./server-notices.tsx";
import { Sidebar } from "./sidebar.tsx";
import { useVisibleArea } from "./use-visible-area.ts";

export function Shell({ children }: { children: ReactNode }): ReactNode {
  useVisibleArea();
  // Hiding it is not enough, since it would go on following its lists.
  const hasRoomForList = useMedia("(min-width: 48rem)");
  useShortcut({ key: "o", withShift: true }, () => navigate("/"));

  return (
    <div className="clear-of-notch fixed inset-x-0 top-(--visible-top) flex h-(--visible-height) [container:app/size]">
      <a
        href="#main"
        className="-translate-y-full fixed top-0 z-20 rounded-b-lg bg-raised px-4 py-2 focus:translate-y-[env(safe-area-inset-top)]"
      >
        Skip to the conversation
      </a>
      {hasRoomForList && (
        <div className="w-68 shrink-0 border-r">
          <Sidebar />
        </div>
      )}
      <main id="main" className="relative flex min-w-0 flex-1 flex-col">
        <UpgradeNotice />
        <CannotSaveNotice />
        <TurnedAwayNotice />
        <Notice name="UndoNotice" />
        <Notice name="ContinueAll" />
        {children}
        <AutoResume />
      </main>
      <OutageAnnouncer />
      <SearchLauncher />
    </div>
  );
}

/** There is seldom anything to show, so it waits for the extras, and does not ask for them. */
function Notice({ name }: { name: "ContinueAll" | "UndoNotice" }): ReactNode {
  const code = useOnDemand(extras, false);
  const Named = code.status === "loaded" && code.value[name];
  return Named && <Named />;
}

interface HeaderProps {
  title: string;
  /** Beside the title, or on a phone below it. */
  state?: ReactNode;
  children?: ReactNode;
}

/** The top of every screen. On a phone it also opens the sidebar, as a drawer. */
export function Header({ title, state, children }: HeaderProps): ReactNode {
  const [drawerOpen, setDrawerOpen] = useState(false);
  const closeDrawer = (): void => setDrawerOpen(false);
  return (
    <header className="relative z-1 flex h-13 shrink-0 items-center border-b bg-page px-1.5 typing-when-short:hidden sm:gap-1 md:pr-3 md:pl-5">
      <PageTitle>{title}</PageTitle>
      <ListButton onClick={() => setDrawerOpen(true)} />
      <div className="flex min-w-0 flex-1 max-sm:flex-col sm:items-center sm:gap-1">
        <h1 className="min-w-0 font-medium wrap-anywhere max-[24rem]:line-clamp-2 max-[24rem]:text-sm/4 min-[24rem]:truncate sm:flex-1">
          {title}
        </h1>
        <div className="flex items-center gap-1 overflow-hidden max-sm:flex-row-reverse max-sm:justify-end max-sm:*:last:pl-0 sm:max-w-2/3 sm:shrink-0">
          {state}
        </div>
      </div>
      {children}
      {drawerOpen && (
        <Modal
          label="Conversations"
          onClose={closeDrawer}
          className="clear-of-notch h-(--visible-height) max-h-none w-80 bg-panel pr-0! max-w-[85vw]"
        >
          <div className="flex h-full flex-col *:last:min-h-0">
            {/* The one on the page is behind the drawer. */}
            <Notice name="UndoNotice" />
            <Sidebar onNavigate={closeDrawer} />
          </div>
        </Modal>
      )}
    </header>
  );
}

import type { ReactNode } from "react";
import { navigate } from "../lib/navigation.tsx";
import { useMedia } from "../lib/use-media.ts";
import { useShortcut } from "../lib/use-shortcut.ts";
import { UpgradeNotice } from "../offline/upgrade-notice.tsx";
import { SearchLauncher } from "../search/search-launcher.tsx";
import { AutoResume } from "./auto-resume.tsx";
import { OnceLoaded } from "./once-loaded.tsx";
import { OutageAnnouncer } from "./outage-announcer.tsx";
import { CannotSaveNotice, TurnedAwayNotice } from "./server-notices.tsx";
import { Sidebar } from "./sidebar.tsx";
import { useVisibleArea } from "./use-visible-area.ts";

/** With a dot, so that the address is not taken for a link to a message. */
const MAIN_ID = "page.main";

export function Shell({ children }: { children: ReactNode }): ReactNode {
  useVisibleArea();
  // A narrow screen unmounts the sidebar. If it were only hidden, it would go on following its lists.
  const hasRoomForList = useMedia("(min-width: 48rem)");
  useShortcut({ key: "o", withShift: true }, () => navigate("/"));

  return (
    <div className="clear-of-notch fixed inset-x-0 top-(--visible-top) flex h-(--visible-height) [container:app/size]">
      <a
        href={`#${MAIN_ID}`}
        className="-translate-y-full fixed top-0 z-20 rounded-b-lg bg-raised px-4 py-2 focus:translate-y-[env(safe-area-inset-top)]"
      >
        Skip to the conversation
      </a>
      {hasRoomForList && (
        <div className="w-68 shrink-0 border-r">
          <Sidebar />
        </div>
      )}
      <main id={MAIN_ID} className="relative flex min-w-0 flex-1 flex-col">
        <UpgradeNotice />
        <CannotSaveNotice />
        <TurnedAwayNotice />
        <OnceLoaded name="UndoNotice" />
        <OnceLoaded name="ContinueAll" />
        {children}
        <AutoResume />
      </main>
      <OutageAnnouncer />
      <SearchLauncher />
    </div>
  );
}

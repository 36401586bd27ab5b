import { type ReactNode, useState } from "react";
import { Modal } from "../ui/modal.tsx";
import { PageTitle } from "../ui/page-title.tsx";
import { ListButton } from "./attention.tsx";
import { OnceLoaded } from "./once-loaded.tsx";
import { Sidebar } from "./sidebar.tsx";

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
    <header className="relative z-1 flex min-h-13 shrink-0 items-center border-b bg-page px-1.5 typing-when-short:hidden sm:gap-1 md:pr-3 md:pl-5">
      <PageTitle>{title}</PageTitle>
      <ListButton onClick={() => setDrawerOpen(true)} />
      <div className="flex min-w-0 flex-1 max-[24rem]:py-1.5 max-sm:flex-col sm:items-center sm:gap-1">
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
            {/* The page's own Undo notice is behind the drawer. */}
            <OnceLoaded name="UndoNotice" />
            <Sidebar onNavigate={closeDrawer} />
          </div>
        </Modal>
      )}
    </header>
  );
}

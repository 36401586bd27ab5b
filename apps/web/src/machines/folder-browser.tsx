import type { Host, RouteReply } from "@rejoin/protocol";
import { useAction } from "@rejoin/react";
import { ArrowUp, Folder, History } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { projectLabels } from "../lib/words.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { onFirstClick } from "../ui/first-click.ts";
import { ErrorText, Hint } from "../ui/notices.tsx";
import { ROW } from "../ui/row.ts";
import { NotConnected } from "./last-heard.tsx";

const MAX_RECENT = 5;
/** A list of fewer folders than this needs no filter. */
const FILTERED_FROM = 12;

type Listing = RouteReply<"listFolders">;

interface FolderBrowserProps {
  machine: Host;
  /** As it was typed. If there is no such folder, the machine's usual one is shown. */
  start: string;
  /** The machine's usual folder comes first. */
  recent: string[];
  onChoose(dir: string): void;
  onClose(): void;
}

const inside = (path: string, name: string): string => `${path.replace(/\/$/, "")}/${name}`;

/** The folder field is trimmed, so a name that really ends in a space is given a final slash. */
const untrimmable = (path: string): string => path.replace(/\s$/, "$&/");

export function FolderBrowser({ machine, start, recent, onChoose, onClose }: FolderBrowserProps): ReactNode {
  // Kept apart from the action, so that a folder which cannot be read leaves the last one on show.
  const [listing, setListing] = useState<Listing>();
  const list = useAction("listFolders");
  const open = (path?: string, onError?: () => void): void =>
    list.mutate({ hostId: machine.id, path }, { onSuccess: setListing, onError });
  const begin = useEffectEvent(() => {
    if (!listing) open(/^[/~]/.test(start) ? start : recent[0] && inside(recent[0], start), () => open());
  });
  useEffect(() => void (machine.online && begin()), [machine.online]);

  return (
    <Dialog title={`Choose a folder on ${machine.name}`} onClose={onClose}>
      <RecentProjects dirs={recent.slice(0, MAX_RECENT)} onChoose={onChoose} />
      {!machine.online && (
        <Hint>
          <NotConnected machine={machine} /> Its folders cannot be listed until it is back.
        </Hint>
      )}
      {machine.online && listing && <Folders key={listing.path} listing={listing} onOpen={open} />}
      {machine.online && <ErrorText error={list.error} />}
      <div className="flex justify-end gap-2">
        <Button onClick={onClose}>Cancel</Button>
        {machine.online && !listing && list.isError && <Button onClick={() => open()}>Try again</Button>}
        {machine.online && listing && (
          <Button tone="primary" disabled={list.isPending} onClick={() => onChoose(untrimmable(listing.path))}>
            Use this folder
          </Button>
        )}
      </div>
    </Dialog>
  );
}

function RecentProjects({ dirs, onChoose }: { dirs: string[]; onChoose(dir: string): void }): ReactNode {
  const labels = projectLabels(dirs);
  return (
    dirs.length > 0 && (
      <section aria-label="Recent projects" className="flex flex-col gap-2">
        <h3 className="font-medium text-muted text-xs">Recent projects</h3>
        <div className="flex flex-wrap gap-2">
          {dirs.map((dir, index) => (
            <Button key={dir} title={dir} className="max-w-full" onClick={() => onChoose(untrimmable(dir))}>
              <History className="size-3.5 shrink-0 text-muted" />
              <span className="truncate">{labels[index]}</span>
            </Button>
          ))}
        </div>
      </section>
    )
  );
}

function Folders({ listing, onOpen }: { listing: Listing; onOpen(path: string): void }): ReactNode {
  const { path, parent, names, hasMore } = listing;
  const [filter, setFilter] = useState("");
  const shown = names.filter((name) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  const heading = useRef<HTMLHeadingElement>(null);
  // The button that led here has gone, and the focus would go with it.
  useEffect(() => heading.current?.focus(), []);
  return (
    <div className="flex h-77 flex-col gap-1 rounded-xl border p-1.5">
      <div className="flex items-center gap-1">
        <IconButton icon={ArrowUp} label="Up" disabled={!parent} onClick={() => parent && onOpen(parent)} />
        <h3 ref={heading} tabIndex={-1} className="font-mono text-[0.8125rem] outline-none wrap-anywhere">
          {path}
        </h3>
      </div>
      {names.length >= FILTERED_FROM && (
        <input
          aria-label="Filter"
          placeholder="Filter"
          className="field shrink-0"
          autoCapitalize="none"
          spellCheck={false}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
      )}
      <ul aria-label="Subfolders" className="min-h-0 overflow-y-auto">
        {shown.map((name) => (
          <li key={name}>
            <button type="button" className={ROW} onClick={onFirstClick(() => onOpen(inside(path, name)))}>
              <Folder className="size-4 shrink-0 text-muted" />
              <span className="truncate">{name}</span>
            </button>
          </li>
        ))}
      </ul>
      <p className="px-2.5 text-muted text-sm empty:hidden">
        {hasMore
          ? "There are more than can be listed. Type the path of any other."
          : shown.length === 0 && (filter ? "Nothing matches." : "It has no folders in it.")}
      </p>
    </div>
  );
}

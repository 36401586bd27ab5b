import { ChevronRight } from "lucide-react";
import { createContext, type ReactNode, useContext, useState } from "react";

const Expanded = createContext({
  expanded: new Map<string, boolean>(),
  sought: null as string | null,
  onUnfold: (): void => {},
});

/** Remembers what was unfolded, since a row is unmounted once it scrolls out of sight. A `sought` message starts unfolded. */
export function ExpandedRows({
  sought,
  onUnfold,
  children,
}: {
  sought: string | null;
  onUnfold(): void;
  children: ReactNode;
}): ReactNode {
  const [expanded] = useState(() => new Map<string, boolean>());
  return <Expanded value={{ expanded, sought, onUnfold }}>{children}</Expanded>;
}

export function Fold({ id, summary, children }: { id: string; summary: ReactNode; children: ReactNode }): ReactNode {
  const { expanded, sought, onUnfold } = useContext(Expanded);
  const [choice, setChoice] = useState(expanded.get(id));
  const open = choice ?? id === sought;
  const toggle = (): void => {
    expanded.set(id, !open);
    if (!open) onUnfold();
    setChoice(!open);
  };
  return (
    <>
      <button
        type="button"
        aria-expanded={open}
        onClick={toggle}
        className="group flex min-h-8 max-w-full items-center gap-2 rounded-md text-muted text-sm pointer-coarse:min-h-11 hover:text-ink"
      >
        {summary}
        <ChevronRight className="size-3.5 shrink-0 transition-transform group-aria-expanded:rotate-90" />
      </button>
      {open && <div className="mb-2 ml-2 flex flex-col gap-2 border-l py-1 pl-4 text-sm">{children}</div>}
    </>
  );
}

import { ChevronRight } from "lucide-react";
import { createContext, type ReactNode, useContext, useState } from "react";

const Expanded = createContext({ expanded: new Set<string>(), onUnfold: (): void => {} });

/** Remembers what was unfolded, since a row is unmounted once it scrolls out of sight. */
export function ExpandedRows({ onUnfold, children }: { onUnfold(): void; children: ReactNode }): ReactNode {
  const [expanded] = useState(() => new Set<string>());
  return <Expanded value={{ expanded, onUnfold }}>{children}</Expanded>;
}

export function Fold({ id, summary, children }: { id: string; summary: ReactNode; children: ReactNode }): ReactNode {
  const { expanded, onUnfold } = useContext(Expanded);
  const [open, setOpen] = useState(expanded.has(id));
  const toggle = (): void => {
    if (!expanded.delete(id)) {
      expanded.add(id);
      onUnfold();
    }
    setOpen(!open);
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

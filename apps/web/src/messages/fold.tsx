import { ChevronRight } from "lucide-react";
import { createContext, type ReactNode, useContext, useMemo, useState } from "react";

/** Each new object is one more request to show that message. */
type Sought = { messageId: string | null };
/** The reader's choice to open or close a fold. `during` is the request at the time: a later one opens the fold again. */
type Choice = { open: boolean; during: Sought };

const Expanded = createContext({
  choices: new Map<string, Choice>(),
  sought: { messageId: null } as Sought,
  onUnfold: (_id: string): void => {},
});

/** Remembers what was unfolded, since a row is unmounted once it scrolls out of sight. The `sought` message unfolds. */
export function ExpandedRows({
  sought,
  onUnfold,
  children,
}: {
  sought: Sought;
  onUnfold(id: string): void;
  children: ReactNode;
}): ReactNode {
  const [choices] = useState(() => new Map<string, Choice>());
  // A new value would draw every fold again at each token.
  const value = useMemo(() => ({ choices, sought, onUnfold }), [choices, sought, onUnfold]);
  return <Expanded value={value}>{children}</Expanded>;
}

interface FoldProps {
  id: string;
  summary: ReactNode;
  /** Whether it is open until the reader folds or unfolds it. */
  isOpen?: boolean;
  children: ReactNode;
}

export function Fold({ id, summary, isOpen = false, children }: FoldProps): ReactNode {
  const { choices, sought, onUnfold } = useContext(Expanded);
  const [choice, setChoice] = useState(choices.get(id));
  const open = (id === sought.messageId && choice?.during !== sought) || (choice?.open ?? isOpen);
  const toggle = (): void => {
    choices.set(id, { open: !open, during: sought });
    if (!open) onUnfold(id);
    setChoice(choices.get(id));
  };
  return (
    <>
      <FoldButton isOpen={open} onToggle={toggle}>
        {summary}
      </FoldButton>
      {open && <div className="flex flex-col gap-2 pt-1 pb-3 text-sm sm:pl-6">{children}</div>}
    </>
  );
}

export function FoldButton({
  isOpen,
  onToggle,
  children,
}: {
  isOpen: boolean;
  onToggle(): void;
  children: ReactNode;
}): ReactNode {
  return (
    <button
      type="button"
      aria-expanded={isOpen}
      onClick={onToggle}
      className="group flex min-h-8 max-w-full items-center gap-2 rounded-md text-muted text-sm pointer-coarse:min-h-11 hover:text-ink"
    >
      {children}
      <ChevronRight className="size-3.5 shrink-0 transition-transform group-aria-expanded:rotate-90" />
    </button>
  );
}

import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import {
  type ReactNode,
  type Ref,
  useCallback,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { ExpandedRows } from "../messages/fold.tsx";
import { IconButton } from "../ui/button.tsx";
import type { Row } from "./rows.ts";

const ESTIMATED_ROW_PX = 120;
/** Within this of the end, the view follows what is added. */
const FOLLOW_PX = 48;
/** Older rows are asked for while this many are still above, so that they are usually there in time. */
const LOOK_BACK_ROWS = 10;
/** Always left above the first row, so that what is shown there moves nothing when it comes and goes. */
const TOP_PX = 52;

export interface TranscriptHandle {
  scrollToEnd(): void;
}

interface TranscriptProps {
  ref: Ref<TranscriptHandle>;
  rows: Row[];
  stale: boolean;
  /** Null when there is nothing older, or it cannot be loaded just now. */
  loadOlder: (() => void) | null;
  top: ReactNode;
  children(row: Row): ReactNode;
}

/** Renders only the rows near the viewport, and holds the reader's row still whatever changes around it. */
export function Transcript({ ref, rows, stale, loadOlder, top, children: renderRow }: TranscriptProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  // Following would push a row up and away as it unfolds, so it pauses until the next scroll or change.
  const [unfoldedIn, setUnfoldedIn] = useState<Row[] | null>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: () => ESTIMATED_ROW_PX,
    initialOffset: () => TOP_PX + rows.length * ESTIMATED_ROW_PX,
    anchorTo: "end",
    followOnAppend: true,
    scrollEndThreshold: unfoldedIn === rows ? -1 : FOLLOW_PX,
    overscan: 4,
    paddingStart: TOP_PX,
    paddingEnd: 16,
  });
  useImperativeHandle(ref, () => ({ scrollToEnd: () => virtualizer.scrollToEnd() }), [virtualizer]);
  useLayoutEffect(() => virtualizer.scrollToEnd(), [virtualizer]);

  // A growing composer or a phone's keyboard shrinks the viewport, which must not leave a follower behind.
  useEffect(() => {
    const element = scroller.current as HTMLElement;
    let height = element.clientHeight;
    const observer = new ResizeObserver(() => {
      const shrunkBy = height - element.clientHeight;
      height = element.clientHeight;
      if (shrunkBy > 0 && virtualizer.isAtEnd(FOLLOW_PX + shrunkBy)) virtualizer.scrollToEnd();
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [virtualizer]);

  const items = virtualizer.getVirtualItems();
  const nearTop = items[0] !== undefined && items[0].index < LOOK_BACK_ROWS;
  useEffect(() => {
    if (nearTop) loadOlder?.();
  });

  return (
    <ExpandedRows onUnfold={() => setUnfoldedIn(rows)}>
      <section
        ref={scroller}
        aria-label="Transcript"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can only scroll what it can focus.
        tabIndex={0}
        onScroll={() => setUnfoldedIn(null)}
        data-stale={stale || undefined}
        className="absolute inset-0 overflow-y-auto overscroll-contain transition-opacity [overflow-anchor:none] [scrollbar-gutter:stable_both-edges] data-stale:opacity-65 data-stale:delay-700 data-stale:**:animate-none"
      >
        <div className="relative" style={{ height: virtualizer.getTotalSize() }}>
          <div className="flex items-center justify-center gap-2 text-muted text-sm" style={{ height: TOP_PX }}>
            {top}
          </div>
          {items.map(({ key, index, start }) => (
            <div
              key={key}
              ref={virtualizer.measureElement}
              data-index={index}
              className="absolute inset-x-0"
              style={{ top: start }}
            >
              <div className="column">{renderRow(rows[index] as Row)}</div>
            </div>
          ))}
        </div>
      </section>
      {virtualizer.isScrolling || virtualizer.isAtEnd(FOLLOW_PX) || (
        <IconButton
          icon={ArrowDown}
          label="Jump to the latest"
          tone="plain"
          className="-translate-x-1/2 absolute bottom-3 left-1/2 rounded-full! shadow-md"
          onClick={() => virtualizer.scrollToEnd()}
        />
      )}
    </ExpandedRows>
  );
}

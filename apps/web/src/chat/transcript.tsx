import { elementScroll, useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDownToLine } from "lucide-react";
import {
  type ReactNode,
  useCallback,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { useOnDemand } from "../lib/on-demand.ts";
import { useStable } from "../lib/use-stable.ts";
import { ExpandedRows } from "../messages/fold.tsx";
import { HitLocator } from "../messages/plain-text.tsx";
import { extras } from "../shell/load-extras.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { useRuns } from "../work/use-runs.ts";
import { distanceFromEnd, EndPin, FOLLOW_PX } from "./end-pin.ts";
import { type Row, type Run, rowWith } from "./rows.ts";
import type { LeftOff } from "./use-read-mark.ts";

const ESTIMATED_ROW_PX = 120;
const ESTIMATED_STEP_PX = 36;
/** More rows are asked for while this many are still to come, so that they are usually there in time. */
const LOOK_AHEAD_ROWS = 10;
/** Always left above the first row, so that what is shown there moves nothing when it comes and goes. */
const TOP_PX = 52;
/** A row that is jumped to stands clear of the buttons that float at the top. */
const SCROLL_PADDING_PX = 56;
/** Older steps that join a folded run take no room, so paging would never stop. Past this many, the reader has to ask. */
const UNASKED_STEPS = 200;
const ASKED_STEPS = 1000;
const NOWHERE: Destination = { messageId: null };

/** A place to scroll to: a message, or with null the end. Each new object is one more request. */
export interface Destination {
  messageId: string | null;
  /** Some text to mark in that message. */
  text?: string;
}

interface TranscriptProps {
  rows: Row[];
  stale: boolean;
  hasOlder: boolean;
  /** The last row is not the conversation's newest. */
  hasNewer: boolean;
  destination: Destination;
  conversationId: string;
  leftOff: LeftOff | null;
  onNear(edge: "older" | "newer"): void;
  onFollowingChange(following: boolean): void;
  goTo(messageId: string | null): void;
  top: ReactNode;
  children(row: Row, toggle: (run: Run) => void): ReactNode;
}

const isOneLine = (row: Row | undefined): boolean =>
  row?.type === "message" ? Boolean(row.isInRun) : row?.type === "run" || row?.type === "working";

/** Renders only the rows near the viewport, and holds the reader's row still whatever changes around it. */
export function Transcript(props: TranscriptProps): ReactNode {
  const { conversationId, hasNewer, destination, leftOff, onNear, onFollowingChange, goTo } = props;
  const leftOffId = leftOff?.messageId ?? null;
  // "Where you left off" scrolls to a dividing line, and does not highlight the message below it.
  const sought = destination.messageId === leftOffId && !destination.text ? NOWHERE : destination;
  const { rows, runs, toggle } = useRuns(props.rows, sought.messageId);
  const [maxSteps, setMaxSteps] = useState(UNASKED_STEPS);
  const leadingSteps = props.hasOlder && rows[0]?.type === "run" && !rows[0].isOpen ? rows[0].steps.length : 0;
  const scroller = useRef<HTMLDivElement>(null);
  const [pin] = useState(() => new EndPin(scroller));
  // Following would push a row up and away as it unfolds, so it pauses until the next scroll or change.
  const [unfoldedIn, setUnfoldedIn] = useState<Row[] | null>(null);
  const [foundId, setFoundId] = useState<string | null>(null);
  // Measured before the new rows are drawn, since they move the end.
  const wasAtEnd = scroller.current !== null && (pin.holds || distanceFromEnd(scroller.current) <= pin.reachPx);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => (isOneLine(rows[index]) ? ESTIMATED_STEP_PX : ESTIMATED_ROW_PX),
    initialOffset: () => TOP_PX + rows.length * ESTIMATED_ROW_PX,
    anchorTo: "end",
    scrollEndThreshold: hasNewer || unfoldedIn === props.rows ? -1 : pin.reachPx,
    overscan: 4,
    paddingStart: TOP_PX,
    paddingEnd: 16,
    scrollPaddingStart: SCROLL_PADDING_PX,
    scrollToFn: (...request) => pin.keepThrough(() => elementScroll(...request)),
  });
  const goToEnd = useCallback((): void => {
    pin.set();
    virtualizer.scrollToEnd();
  }, [pin, virtualizer]);

  // The virtualizer follows rows that grow. A new row can also take another's place, or come before the last.
  const last = useRef({ rows, given: props.rows, hasNewer });
  useLayoutEffect(() => {
    const before = last.current;
    last.current = { rows, given: props.rows, hasNewer };
    if (hasNewer) return pin.release();
    if (pin.holds && distanceFromEnd(scroller.current as HTMLElement) > FOLLOW_PX) return goToEnd();
    if (props.rows === before.given) return;
    const known = new Set(before.rows.map(({ key }) => key));
    const added = rows.filter(({ key }) => !known.has(key)).length;
    // A recovery can replace every row, leaving none to hold on to. It does that only to a reader who was at the end.
    if (added === rows.length || (added > 0 && wasAtEnd && !before.hasNewer)) goToEnd();
  });
  const onUnfold = useCallback(
    (messageId: string) => {
      runs.keep(messageId);
      pin.release();
      setUnfoldedIn(last.current.given);
    },
    [runs, pin],
  );
  const toggleRun = (run: Run): void => {
    pin.release();
    setUnfoldedIn(props.rows);
    toggle(run);
  };

  const scrollTo = useEffectEvent(({ messageId }: Destination): void => {
    const index = rows.indexOf(rowWith(rows, messageId) as Row);
    // Someone who sends a prompt, or jumps to the end, has no more use for "Where you left off".
    if (!messageId) setFoundId(leftOffId);
    pin.release();
    if (index < 0) goToEnd();
    else virtualizer.scrollToIndex(index, { align: "start" });
  });
  useLayoutEffect(() => scrollTo(destination), [destination]);

  const soughtKey = rowWith(rows, sought.messageId)?.key;
  const leftOffKey = rowWith(rows, leftOffId)?.key;
  const isThere = !virtualizer.isScrolling && virtualizer.getVirtualItems().some(({ key }) => key === soughtKey);
  const { text: hit } = destination;
  const code = useOnDemand(extras, Boolean(hit || leftOff));
  const { highlight, locate, LeftOffLine, LeftOffButton, PromptJumps } = code.status === "loaded" ? code.value : {};
  const locateHit = useMemo(() => (hit && locate ? (text: string) => locate(hit, text) : null), [hit, locate]);
  const marked = useRef<{ destination: Destination; clear(): void } | null>(null);
  useEffect(() => {
    const row = scroller.current?.querySelector("[aria-current=location]");
    if (!isThere || !row || marked.current?.destination === destination) return;
    marked.current?.clear();
    marked.current = hit && highlight ? { destination, clear: highlight(row, hit) } : null;
  }, [destination, isThere, hit, highlight]);

  // A growing composer or a phone's keyboard shrinks the viewport, which must not leave a follower behind.
  useEffect(() => {
    const element = scroller.current as HTMLElement;
    let height = element.clientHeight;
    const observer = new ResizeObserver(() => {
      const shrunkBy = height - element.clientHeight;
      height = element.clientHeight;
      // The element is asked, since the virtualizer may not yet have heard of a jump away from the end.
      if (shrunkBy > 0 && distanceFromEnd(element) <= FOLLOW_PX + shrunkBy) goToEnd();
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [goToEnd]);

  const items = virtualizer.getVirtualItems();
  const following = !hasNewer && (pin.holds || virtualizer.isAtEnd(pin.reachPx));
  useEffect(() => {
    onFollowingChange(following);
    if (leadingSteps < maxSteps && items.some(({ index }) => index < LOOK_AHEAD_ROWS)) onNear("older");
    if (items.some(({ index }) => index >= rows.length - LOOK_AHEAD_ROWS)) onNear("newer");
  });

  /** The rows from the one at the top of the view, and whether that one begins above it. */
  const findTop = useStable(() => {
    const offset = (scroller.current?.scrollTop ?? 0) + SCROLL_PADDING_PX + 1;
    const top = virtualizer.getVirtualItemForOffset(offset);
    return { rows: rows.slice(top?.index), isCut: offset - (top?.start ?? 0) > FOLLOW_PX };
  });

  return (
    <ExpandedRows sought={sought} onUnfold={onUnfold}>
      <section
        ref={scroller}
        aria-label="Transcript"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can only scroll what it can focus.
        tabIndex={0}
        onScroll={() => setUnfoldedIn(null)}
        // The browser would stop at the end as it was when the key was pressed.
        onKeyDown={(event) => {
          if (event.key !== "End" || event.shiftKey || event.target !== event.currentTarget) return;
          event.preventDefault();
          goTo(null);
        }}
        data-stale={props.stale || undefined}
        className="absolute inset-0 overflow-y-auto overscroll-contain transition-[color,filter] [overflow-anchor:none] [scrollbar-gutter:stable_both-edges] data-stale:text-muted data-stale:grayscale data-stale:delay-700 data-stale:**:animate-none"
      >
        <div className="relative" style={{ height: virtualizer.getTotalSize() }}>
          <div className="flex items-center justify-center gap-2 text-muted text-sm" style={{ height: TOP_PX }}>
            {leadingSteps < maxSteps ? (
              props.top
            ) : (
              <Button onClick={() => setMaxSteps(leadingSteps + ASKED_STEPS)}>Load earlier steps</Button>
            )}
          </div>
          {items.map(({ key, index, start }) => (
            <div
              key={key}
              ref={virtualizer.measureElement}
              data-index={index}
              aria-current={key === soughtKey ? "location" : undefined}
              className="absolute inset-x-0 aria-[current]:bg-accent/8"
              style={{ top: start }}
            >
              {LeftOffLine && leftOff && key === leftOffKey && (
                <LeftOffLine {...{ conversationId, leftOff }} onSeen={() => setFoundId(leftOffId)} />
              )}
              <HitLocator value={key === soughtKey ? locateHit : null}>
                <div className="column">{props.children(rows[index] as Row, toggleRun)}</div>
              </HitLocator>
            </div>
          ))}
        </div>
      </section>
      {LeftOffButton && leftOff && leftOffId !== foundId && (
        <LeftOffButton
          {...{ conversationId, leftOff }}
          onClick={() => {
            setFoundId(leftOffId);
            goTo(leftOffId);
          }}
        />
      )}
      <nav
        aria-label="Jumps"
        hidden={virtualizer.isScrolling || following}
        // It appears under a pointer that has just used it, and is outside what scrolls.
        onWheel={({ deltaY }) => scroller.current?.scrollBy(0, deltaY)}
        className="-translate-x-1/2 absolute bottom-3 left-1/2 flex rounded-full border bg-raised shadow-md *:rounded-full! pointer-coarse:[main:has(form_:focus)_&]:hidden"
      >
        {PromptJumps && <PromptJumps {...{ conversationId, goTo }} findTop={findTop} />}
        <IconButton icon={ArrowDownToLine} label="Jump to the latest" onClick={() => goTo(null)} />
      </nav>
    </ExpandedRows>
  );
}

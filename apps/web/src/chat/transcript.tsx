import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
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
import { ExpandedRows } from "../messages/fold.tsx";
import { HitLocator } from "../messages/plain-text.tsx";
import { extras } from "../shell/preloading.ts";
import { IconButton } from "../ui/button.tsx";
import { LeftOffButton, LeftOffLine } from "./left-off.tsx";
import { messageKey, type Row } from "./rows.ts";

const ESTIMATED_ROW_PX = 120;
/** Within this of the end, the view follows what is added. */
const FOLLOW_PX = 48;
/** More rows are asked for while this many are still to come, so that they are usually there in time. */
const LOOK_AHEAD_ROWS = 10;
/** Always left above the first row, so that what is shown there moves nothing when it comes and goes. */
const TOP_PX = 52;

/** A place to scroll to: a message, or with null the end. Each new object is one more request. */
export interface Destination {
  messageId: string | null;
  /** To be marked in it. */
  text?: string;
}

interface TranscriptProps {
  rows: Row[];
  stale: boolean;
  /** The last row is not the conversation's newest. */
  hasNewer: boolean;
  destination: Destination;
  /** The first message that the reader had not seen when they came back. */
  leftOffId: string | null;
  onNear(edge: "older" | "newer"): void;
  onFollowingChange(following: boolean): void;
  goTo(messageId: string | null): void;
  top: ReactNode;
  children(row: Row): ReactNode;
}

function distanceFromEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): number {
  return scrollHeight - scrollTop - clientHeight;
}

/** Renders only the rows near the viewport, and holds the reader's row still whatever changes around it. */
export function Transcript(props: TranscriptProps): ReactNode {
  const { rows, hasNewer, destination, leftOffId, onNear, onFollowingChange } = props;
  const scroller = useRef<HTMLDivElement>(null);
  // Following would push a row up and away as it unfolds, so it pauses until the next scroll or change.
  const [unfoldedIn, setUnfoldedIn] = useState<Row[] | null>(null);
  const [foundId, setFoundId] = useState<string | null>(null);
  // Read before the rows are drawn, which is what can take the end away.
  const wasAtEnd = scroller.current !== null && distanceFromEnd(scroller.current) <= FOLLOW_PX;
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: () => ESTIMATED_ROW_PX,
    initialOffset: () => TOP_PX + rows.length * ESTIMATED_ROW_PX,
    anchorTo: "end",
    scrollEndThreshold: hasNewer || unfoldedIn === rows ? -1 : FOLLOW_PX,
    overscan: 4,
    paddingStart: TOP_PX,
    paddingEnd: 16,
    scrollPaddingStart: 16,
  });

  // The virtualizer follows rows that grow. A new row can also take another's place, or come before the last.
  const last = useRef({ rows, hasNewer });
  useLayoutEffect(() => {
    const before = last.current;
    last.current = { rows, hasNewer };
    if (hasNewer || rows === before.rows) return;
    const known = new Set(before.rows.map(({ key }) => key));
    const added = rows.filter(({ key }) => !known.has(key)).length;
    // A recovery can replace every row, leaving none to hold on to. It does that only to a reader who was at the end.
    if (added === rows.length || (added > 0 && wasAtEnd && !before.hasNewer)) virtualizer.scrollToEnd();
  });
  const pauseFollowing = useCallback(() => setUnfoldedIn(last.current.rows), []);

  const scrollTo = useEffectEvent(({ messageId }: Destination): void => {
    const index = rows.findIndex(({ key }) => messageId && key === messageKey(messageId));
    // Someone who sends a prompt, or jumps to the end, has no more use for the way back.
    if (!messageId) setFoundId(leftOffId);
    if (index < 0) virtualizer.scrollToEnd();
    else virtualizer.scrollToIndex(index, { align: "start" });
  });
  useLayoutEffect(() => scrollTo(destination), [destination]);

  const soughtKey = destination.messageId && messageKey(destination.messageId);
  const isThere = !virtualizer.isScrolling && virtualizer.getVirtualItems().some(({ key }) => key === soughtKey);
  const { text: hit } = destination;
  const code = useOnDemand(extras, Boolean(hit));
  const { highlight, locate } = code.status === "loaded" ? code.value : {};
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
      if (shrunkBy > 0 && distanceFromEnd(element) <= FOLLOW_PX + shrunkBy) virtualizer.scrollToEnd();
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [virtualizer]);

  const items = virtualizer.getVirtualItems();
  const following = !hasNewer && virtualizer.isAtEnd(FOLLOW_PX);
  useEffect(() => {
    onFollowingChange(following);
    if (items.some(({ index }) => index < LOOK_AHEAD_ROWS)) onNear("older");
    if (items.some(({ index }) => index >= rows.length - LOOK_AHEAD_ROWS)) onNear("newer");
  });

  return (
    <ExpandedRows sought={destination} onUnfold={pauseFollowing}>
      <section
        ref={scroller}
        aria-label="Transcript"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can only scroll what it can focus.
        tabIndex={0}
        onScroll={() => setUnfoldedIn(null)}
        data-stale={props.stale || undefined}
        className="absolute inset-0 overflow-y-auto overscroll-contain transition-[color,filter] [overflow-anchor:none] [scrollbar-gutter:stable_both-edges] data-stale:text-muted data-stale:grayscale data-stale:delay-700 data-stale:**:animate-none"
      >
        <div className="relative" style={{ height: virtualizer.getTotalSize() }}>
          <div className="flex items-center justify-center gap-2 text-muted text-sm" style={{ height: TOP_PX }}>
            {props.top}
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
              {leftOffId && key === messageKey(leftOffId) && <LeftOffLine onSeen={() => setFoundId(leftOffId)} />}
              <HitLocator value={key === soughtKey ? locateHit : null}>
                <div className="column">{props.children(rows[index] as Row)}</div>
              </HitLocator>
            </div>
          ))}
        </div>
      </section>
      {leftOffId && leftOffId !== foundId && (
        <LeftOffButton
          onClick={() => {
            setFoundId(leftOffId);
            props.goTo(leftOffId);
          }}
        />
      )}
      {virtualizer.isScrolling || following || (
        <IconButton
          icon={ArrowDown}
          label="Jump to the latest"
          tone="plain"
          className="-translate-x-1/2 absolute bottom-3 left-1/2 rounded-full! shadow-md pointer-coarse:[main:has(form_:focus)_&]:hidden"
          onClick={() => props.goTo(null)}
        />
      )}
    </ExpandedRows>
  );
}

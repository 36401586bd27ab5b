import { type ReactNode, useEffect, useRef, useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";
import {
  type Feed,
  type FeedStatus,
  type Message,
  type MessageOptions,
  messages,
  setStarred,
  starredMessages,
  type Theme,
  type Turn,
  theme,
  turns,
} from "./index.ts";

export { useStored } from "./use-stored.ts";

export interface FeedControls extends FeedStatus {
  loadMore(): Promise<number>;
  retry(): Promise<void>;
}

function useFeed<Item extends Message | Turn>(feed: Feed<Item>): [readonly Item[], FeedControls] {
  const { items, ...status } = useSyncExternalStore(feed.subscribe, () => feed.state);
  return [items, { ...status, loadMore: feed.loadMore, retry: feed.retry }];
}

export function useMessages(options?: MessageOptions): FeedControls & { messages: readonly Message[] } {
  const [items, controls] = useFeed(messages(options));
  return { ...controls, messages: items };
}

export function useTurns(options?: Pick<MessageOptions, "pageSize">): FeedControls & { turns: readonly Turn[] } {
  const [items, controls] = useFeed(turns(options));
  return { ...controls, turns: items };
}

export interface Stars extends FeedControls {
  messages: readonly Message[];
  isStarred(messageId: string): boolean;
  setStarred(messageId: string, starred: boolean): Promise<void>;
}

export function useStarredMessages(options?: Pick<MessageOptions, "roles">): Stars {
  const [items, controls] = useFeed(starredMessages(options));
  return {
    ...controls,
    messages: items,
    setStarred,
    isStarred: (messageId) => items.some(({ id }) => id === messageId),
  };
}

export function useTheme(): Theme | null {
  return useSyncExternalStore(theme.subscribe, () => theme.current);
}

/**
 * Goes below a list that is newest first. It loads more as it scrolls into sight, and says how the feed stands.
 * Its children are shown once everything has been loaded.
 */
export function FeedFooter({ feed, children }: { feed: FeedControls; children?: ReactNode }): ReactNode {
  const { loading, hydrated, hasMore, error, removed, loadMore, retry } = feed;
  const footer = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!hasMore || loading || error) return undefined;
    const observer = new IntersectionObserver(([entry]) => entry?.isIntersecting && loadMore());
    observer.observe(footer.current as HTMLElement);
    return () => observer.disconnect();
  }, [hasMore, loading, error, loadMore]);

  let says = hydrated && !hasMore ? children : "Loading…";
  if (error) says = error.message;
  if (removed) says = "This is no longer available, and will not be updated.";
  return (
    <footer ref={footer} className="rejoin-footer">
      <p role="status">{says}</p>
      {error && (
        <button type="button" onClick={retry}>
          Retry
        </button>
      )}
    </footer>
  );
}

export function render(panel: ReactNode): void {
  createRoot(document.body.appendChild(document.createElement("div"))).render(panel);
}

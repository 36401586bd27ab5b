import type { ListedConversation } from "@rejoin/protocol";
import { useConnectionStatus, useConversationList } from "@rejoin/react";
import { clsx } from "clsx";
import { type ReactNode, useEffect, useId, useState } from "react";
import { OnAnswerRefused } from "../messages/permission.tsx";
import { CHATS, useNeedingYou, usePinned } from "../shell/use-recent-conversations.ts";
import { Button } from "../ui/button.tsx";
import { Note } from "../ui/notices.tsx";
import { Finished, NeedsYou, Working } from "./details.tsx";
import { HomeRow } from "./home-row.tsx";
import { keepScrollPosition } from "./keep-scroll-position.ts";
import { useSteadyOrder } from "./use-steady-order.ts";

const RECENT_ROWS = 8;
const REACTION_MS = 500;
const NO_BREAK_SPACE = "\u00a0";

/** What needs the person, what is working, what has finished, and then the rest. Each conversation is in one of them. */
export function Home({ recent, children }: { recent: ListedConversation[]; children: ReactNode }): ReactNode {
  const isOffline = useConnectionStatus() === "offline";
  // Until these two lists have come, they are worked out from the recent list.
  const needing = useNeedingYou() ?? recent.filter(({ needsYou }) => needsYou);
  const news = useConversationList({ ...CHATS, state: "news" }).data ?? recent;
  const pinned = usePinned() ?? [];
  const [refusal, setRefusal] = useState("");
  const placed = new Set<string>();
  const place = (conversations: ListedConversation[]): ListedConversation[] =>
    conversations.filter(({ id }) => !placed.has(id) && placed.add(id));
  const needs = useSteadyOrder(place(needing));
  const working = useSteadyOrder(place(news.filter(({ running, queued }) => running || queued)));
  const finished = place(news.filter(({ unread }) => unread));
  const summary = [
    needs.length > 0 && `${needs.length} ${needs.length === 1 ? "needs" : "need"} you`,
    working.length > 0 && `${working.length} working`,
    finished.length > 0 && `${finished.length} finished`,
  ]
    .flatMap((part) => (part ? part.replaceAll(" ", NO_BREAK_SPACE) : []))
    .join(" · ");
  // A tap that was meant for what stood here a moment ago must not allow anything.
  const isShifting = useHasJustChanged(
    [isOffline, refusal, summary, ...needs.map(({ id, activity }) => activity?.request[0]?.id ?? id)].join(),
  );

  return (
    <div ref={keepScrollPosition} className="column flex h-fit flex-col gap-6 py-5">
      {isOffline && <p className="text-muted text-sm">This is how things stood when Rejoin was last in reach.</p>}
      {refusal && (
        <Note action={<Button onClick={() => setRefusal("")}>Dismiss</Button>}>
          <span role="alert" className="text-danger">
            {refusal}
          </span>
        </Note>
      )}
      <p className="-mb-2 px-1 font-semibold text-lg tracking-tight">{summary || "Nothing needs you."}</p>
      <OnAnswerRefused value={setRefusal}>
        <Section
          title="Needs you"
          conversations={needs}
          details={NeedsYou}
          look={clsx("border-warn/70", isShifting && "pointer-events-none")}
        />
      </OnAnswerRefused>
      <Section title="Working" conversations={working} details={Working} />
      <Section title="Finished since you looked" conversations={finished} details={Finished} />
      <Section title="Pinned" conversations={place(pinned)} />
      <Section title="Recent" conversations={place(recent).slice(0, RECENT_ROWS)} />
      <div className="flex justify-center empty:hidden">{children}</div>
    </div>
  );
}

function useHasJustChanged(value: string): boolean {
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), REACTION_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return value !== settled;
}

interface SectionProps {
  title: string;
  conversations: ListedConversation[];
  details?(props: { conversation: ListedConversation }): ReactNode;
  look?: string;
}

function Section({ title, conversations, details: Details, look = "" }: SectionProps): ReactNode {
  const id = useId();
  if (conversations.length === 0) return null;
  return (
    <section aria-labelledby={id}>
      <h2 id={id} className="mb-2 px-1 font-medium text-muted text-sm">
        {title}
      </h2>
      <ul className={`divide-y overflow-hidden rounded-xl border bg-raised ${look}`}>
        {conversations.map((conversation) => (
          <HomeRow key={conversation.id} conversation={conversation}>
            {Details && <Details conversation={conversation} />}
          </HomeRow>
        ))}
      </ul>
    </section>
  );
}

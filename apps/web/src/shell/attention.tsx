import type { ListedConversation } from "@rejoin/protocol";
import { CirclePause, LoaderCircle, Menu } from "lucide-react";
import type { ReactNode } from "react";
import { conversationPath, usePath } from "../lib/navigation.tsx";
import { useMachines } from "../machines/use-machines.ts";
import { placeOf } from "../machines/use-place.ts";
import { IconButton } from "../ui/button.tsx";
import { useRecentConversations } from "./use-recent-conversations.ts";
import { useUndelivered } from "./use-undelivered.ts";

export function Badge({ look, children }: { look: string; children: string }): ReactNode {
  return (
    <span className={`shrink-0 rounded-full px-1.5 py-px font-medium text-[0.6875rem] text-page ${look}`}>
      {children}
    </span>
  );
}

/** The most pressing of these conversations' states. Each has a shape of its own, and not only a colour. */
export function Attention({ among }: { among: ListedConversation[] }): ReactNode {
  const machines = useMachines();
  if (among.some(({ needsYou }) => needsYou)) return <Badge look="bg-warn">Needs you</Badge>;
  const places = among
    .filter((one) => one.running || (one.queued && placeOf(one, machines)?.isAway))
    .map((one) => placeOf(one, machines));
  if (places.some((place) => !place?.isAway)) {
    return (
      <LoaderCircle
        role="img"
        aria-label="Working"
        className="size-3.5 shrink-0 text-accent motion-safe:animate-spin"
      />
    );
  }
  if (places[0]) {
    return (
      <CirclePause role="img" aria-label={`Waiting for ${places[0].name}`} className="size-3.5 shrink-0 text-muted" />
    );
  }
  return (
    among.some(({ unread }) => unread) && (
      <span role="img" aria-label="Unread" className="mx-0.75 size-2 shrink-0 rounded-full bg-accent" />
    )
  );
}

/** Opens the list on a phone, where it is out of sight, and so shows whether a prompt is undelivered or there is news. */
export function ListButton({ onClick }: { onClick(): void }): ReactNode {
  const path = usePath();
  const others = useRecentConversations()?.filter(({ id }) => conversationPath(id) !== path) ?? [];
  const mark = useUndelivered()[0]?.mark;
  const news = newsAmong(others);
  const words = [mark?.news, news?.words].filter(Boolean).join(". ");
  const look = mark ? `rounded-xs ${mark.look}` : news?.look;
  return (
    <div className="relative flex md:hidden">
      <IconButton icon={Menu} label="Conversations" aria-description={words || undefined} onClick={onClick} />
      {look && <span className={`pointer-events-none absolute top-1/5 right-1/6 size-2.5 ring-2 ring-page ${look}`} />}
    </div>
  );
}

function newsAmong(others: ListedConversation[]): { words: string; look: string } | null {
  if (others.some(({ needsYou }) => needsYou)) return { words: "One needs you", look: "rotate-45 rounded-xs bg-warn" };
  return others.some(({ unread }) => unread) ? { words: "One is unread", look: "rounded-full bg-accent" } : null;
}

import { isPrompt, type Message } from "@rejoin/protocol";
import { useAction, useRejoin } from "@rejoin/react";
import { ArrowUpToLine, ChevronDown, ChevronUp } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent } from "react";
import { IconButton } from "../ui/button.tsx";
import type { Row } from "./rows.ts";

/** How many of the user's messages are read to find a prompt. More than one, since some are images or commands. */
const LOOK_AHEAD = 10;

type Way = "start" | "previous" | "next";

const KEYS: Record<string, Way> = { ArrowUp: "previous", ArrowDown: "next" };

interface PromptJumpsProps {
  conversationId: string;
  findTop(): { rows: Row[]; isCut: boolean };
  goTo(messageId: string | null): void;
}

/** A prompt that is loaded is found with no network. */
export function PromptJumps({ conversationId, findTop, goTo }: PromptJumpsProps): ReactNode {
  const client = useRejoin();
  const find = async (way: Way): Promise<Message | undefined> => {
    const loaded = client.conversation(conversationId).snapshot?.messages;
    const read = async (query: object): Promise<Message[]> =>
      (await client.api.call("readMessages", { conversationId, brief: "true", limit: LOOK_AHEAD, ...query })).messages;
    if (!loaded) return undefined;
    if (way === "start") return (loaded.hasOlder ? await read({ after: 0 }) : loaded.rows).find(isShown);
    const { rows, isCut } = findTop();
    const top = rows.flatMap((row) => (row.type === "message" ? row.message : row.type === "run" ? row.steps : []))[0];
    const place = top?.ordinal ?? Number.MAX_SAFE_INTEGER;
    const prompts = loaded.rows.filter(isPrompt);
    if (way === "next") {
      const next = prompts.find(({ ordinal }) => ordinal > place);
      return next ?? (loaded.hasNewer ? (await read({ role: "user", after: place })).find(isPrompt) : undefined);
    }
    const before = place + Number(isCut);
    const previous = prompts.findLast(({ ordinal }) => ordinal < before);
    if (previous || !loaded.hasOlder) return previous ?? find("start");
    return (await read({ role: "user", before })).findLast(isPrompt) ?? find("start");
  };
  const jump = useAction(async (way: Way) => goTo((await find(way))?.id ?? null));

  const onKey = useEffectEvent((event: KeyboardEvent): void => {
    const way = KEYS[event.key];
    // In a field with text in it, and in a terminal, these keys have work of their own.
    const isTyping = (event.target as Element).closest("dialog, .xterm") || (event.target as HTMLInputElement).value;
    if (!way || !event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || isTyping) return;
    event.preventDefault();
    jump.mutate(way);
  });
  useEffect(() => {
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, []);

  return (
    <>
      {jump.isError && (
        <p
          role="alert"
          className="-translate-x-1/2 absolute bottom-full left-1/2 mb-2 w-max border bg-raised px-3 py-1 text-muted text-xs"
        >
          That part is not on this device.
        </p>
      )}
      <IconButton icon={ArrowUpToLine} label="Jump to the start" onClick={() => jump.mutate("start")} />
      <IconButton
        icon={ChevronUp}
        label="Previous prompt"
        aria-keyshortcuts="Alt+ArrowUp"
        onClick={() => jump.mutate("previous")}
      />
      <IconButton
        icon={ChevronDown}
        label="Next prompt"
        aria-keyshortcuts="Alt+ArrowDown"
        onClick={() => jump.mutate("next")}
      />
    </>
  );
}

const isShown = ({ kind }: Message): boolean => kind !== "marker";

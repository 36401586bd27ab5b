import type { AgentCommand } from "@rejoin/protocol";
import { useRejoin } from "@rejoin/react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { clsx } from "clsx";
import { type ReactNode, type RefObject, useEffect, useEffectEvent, useId, useLayoutEffect, useState } from "react";
import { flushSync } from "react-dom";
import type { OfferView } from "../agents/use-offer.ts";

const MAX_COMMANDS = 50;
const CLEAR: AgentCommand = { name: "clear", description: "Start a new chat in the same place" };

export interface CompletionsProps {
  input: RefObject<HTMLTextAreaElement | null>;
  text: string;
  write(text: string): void;
  offer: OfferView;
  hostId: string | undefined;
  workspace: string;
}

interface Suggestion {
  /** What takes the place of the word that is being typed. */
  text: string;
  label: string;
  detail?: string;
}

/** Lists an agent's commands after a first `/`, and the workspace's files after an `@`. */
export function Completions({ input, text, write, offer, hostId, workspace }: CompletionsProps): ReactNode {
  const listId = useId();
  const caret = useCaret(input, text);
  const word = caret === null ? "" : (/^\/[^\s/]*$|(?<!\S)@\S*$/.exec(text.slice(0, caret))?.[0] ?? "");
  const [dismissed, setDismissed] = useState<string | null>(null);
  const [moved, setMoved] = useState({ word, index: 0 });
  const files = useFiles(word.startsWith("@") ? word.slice(1) : null, hostId, workspace);
  const isCommand = word.startsWith("/");
  const ask = useEffectEvent(() => offer.asking?.ask());
  useEffect(() => void (isCommand && ask()), [isCommand]);

  const found = isCommand ? commandsFor(word.slice(1), offer.commands) : files.suggestions;
  const suggestions = word && text !== dismissed ? found : [];
  const index = Math.min(moved.word === word ? moved.index : 0, suggestions.length - 1);
  const active = suggestions[index];
  const hasFailed = word !== "" && files.error !== null && text !== dismissed;

  const take = (suggestion: Suggestion): void => {
    const before = `${text.slice(0, (caret ?? 0) - word.length)}${suggestion.text} `;
    // At once, so that the caret can be placed in the new text.
    flushSync(() => write(before + text.slice(caret ?? 0).replace(/^\S* ?/, "")));
    input.current?.setSelectionRange(before.length, before.length);
  };

  const onKeyDown = useEffectEvent((event: KeyboardEvent): void => {
    if (!(active || hasFailed) || event.isComposing || event.shiftKey || event.ctrlKey || event.metaKey || event.altKey)
      return;
    const step = { ArrowDown: 1, ArrowUp: suggestions.length - 1 }[event.key];
    if (event.key === "Escape") setDismissed(text);
    else if (!active) return;
    else if (step !== undefined) setMoved({ word, index: (index + step) % suggestions.length });
    // Enter sends a word that is whole already.
    else if (event.key === "Tab" || (event.key === "Enter" && active.text !== word)) {
      if (isCommand || !files.isStale) take(active);
    } else return;
    event.preventDefault();
    // The composer would send the prompt, or stop the turn.
    event.stopPropagation();
  });
  useEffect(() => {
    const field = input.current;
    field?.addEventListener("keydown", onKeyDown);
    return () => field?.removeEventListener("keydown", onKeyDown);
  }, [input]);

  const activeId = active && `${listId}-${index}`;
  useLayoutEffect(() => {
    const field = input.current;
    if (!field || !activeId) return undefined;
    const attributes = { "aria-controls": listId, "aria-activedescendant": activeId, "aria-autocomplete": "list" };
    for (const [name, value] of Object.entries(attributes)) field.setAttribute(name, value);
    document.getElementById(activeId)?.scrollIntoView({ block: "nearest" });
    return () => {
      for (const name of Object.keys(attributes)) field.removeAttribute(name);
    };
  }, [input, listId, activeId]);

  const box = "absolute inset-x-0 bottom-full z-10 mb-1.5 rounded-xl border bg-raised p-1 text-sm shadow-lg";
  if (hasFailed) {
    return (
      <p role="status" className={clsx(box, "px-3 py-2 text-muted")}>
        Files cannot be listed. {files.error?.message}
      </p>
    );
  }
  return (
    active && (
      <div
        id={listId}
        role="listbox"
        aria-label={isCommand ? "Commands" : "Files"}
        aria-busy={!isCommand && files.isStale}
        tabIndex={-1}
        className={clsx(
          box,
          "max-h-[min(18rem,40cqh)] overflow-y-auto aria-busy:*:opacity-50 aria-busy:*:transition-opacity aria-busy:*:delay-300",
        )}
      >
        {suggestions.map((suggestion, place) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the keys are heard in the composer, which keeps the focus.
          <div
            key={suggestion.text}
            id={`${listId}-${place}`}
            role="option"
            tabIndex={-1}
            aria-selected={suggestion === active}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => take(suggestion)}
            className="flex min-h-8 cursor-pointer items-center gap-2 rounded-lg px-2.5 pointer-coarse:min-h-11 hover:bg-tint aria-selected:bg-tint"
          >
            <span className="max-w-full shrink-0 truncate font-medium">{suggestion.label}</span>{" "}
            <span className="truncate text-muted text-xs">{suggestion.detail}</span>
          </div>
        ))}
      </div>
    )
  );
}

function commandsFor(typed: string, commands: AgentCommand[]): Suggestion[] {
  const wanted = typed.toLowerCase();
  const rankOf = ({ name }: AgentCommand): number =>
    [name === typed, name.toLowerCase().startsWith(wanted), name.toLowerCase().includes(wanted)].indexOf(true);
  return [...new Map([...commands, CLEAR].map((command) => [command.name, command])).values()]
    .filter((command) => rankOf(command) >= 0)
    .sort((a, b) => rankOf(a) - rankOf(b))
    .slice(0, MAX_COMMANDS)
    .map(({ name, hint, description }) => ({
      text: `/${name}`,
      label: `/${name}`,
      detail: [hint, description].filter(Boolean).join(" · "),
    }));
}

/** While the next list is on its way the last one stays, so that it does not flicker with each key. */
function useFiles(
  q: string | null,
  hostId: string | undefined,
  workspace: string,
): { suggestions: Suggestion[]; isStale: boolean; error: Error | null } {
  const { api } = useRejoin();
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["files", hostId, workspace, q],
    queryFn: ({ signal }) => api.call("findFiles", { hostId, workspace, q: q ?? "" }, { signal }),
    enabled: q !== null,
    placeholderData: keepPreviousData,
    networkMode: "always",
    retry: false,
    gcTime: 0,
  });
  const suggestions = (data?.paths ?? []).map((path) => {
    const cut = path.lastIndexOf("/") + 1;
    return { text: /\s/.test(path) ? `@"${path}"` : `@${path}`, label: path.slice(cut), detail: path.slice(0, cut) };
  });
  return { suggestions, isStale: isPlaceholderData, error };
}

/** Null unless the field has the focus, and no text is selected. */
function useCaret(input: CompletionsProps["input"], text: string): number | null {
  const [caret, setCaret] = useState<number | null>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the caret moves with the text, and before any event says so.
  useLayoutEffect(() => {
    const field = input.current;
    const read = (): void =>
      setCaret(
        field && document.activeElement === field && field.selectionStart === field.selectionEnd
          ? field.selectionEnd
          : null,
      );
    const listening = new AbortController();
    for (const type of ["selectionchange", "focusin", "focusout"])
      document.addEventListener(type, read, { signal: listening.signal });
    read();
    return () => listening.abort();
  }, [input, text]);
  return caret;
}

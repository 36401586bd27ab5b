import { type Hit, MAX_SEARCH_LENGTH } from "@rejoin/protocol";
import { MessageSquare, Search, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useState } from "react";
import { conversationPath, navigate } from "../lib/navigation.tsx";
import { counted, projectLabels, titleOf } from "../lib/words.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Modal } from "../ui/modal.tsx";
import { ErrorText } from "../ui/notices.tsx";
import { Filters } from "./filters.tsx";
import { type Result, type SearchTerms, useResults } from "./use-results.ts";

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

const keyOf = (result: Result | undefined): string => `${result?.conversationId} ${result?.hit?.messageId}`;

export function SearchPalette({ onClose }: { onClose(): void }): ReactNode {
  const listId = useId();
  const [terms, setTerms] = useState<SearchTerms>({ q: "" });
  // The chosen result's key and not its index, since the results can change.
  const [chosen, setChosen] = useState("");
  const { results, unindexed, isCurrent, error, hasMore, showMore } = useResults(terms);
  const active = Math.min(Math.max(results.map(keyOf).indexOf(chosen), 0), results.length - 1);
  // Enter may come before the results for what has been typed, and must not open one of the last search's.
  const [opensFirst, setOpensFirst] = useState(false);

  const change = (changed: Partial<SearchTerms>): void => {
    setTerms({ ...terms, ...changed });
    setChosen("");
    setOpensFirst(false);
  };
  const open = (result: Result | undefined): void => {
    if (!result) return;
    onClose();
    const { conversationId, hit } = result;
    navigate(
      conversationPath(
        conversationId,
        hit && { messageId: hit.messageId, text: hit.snippet.slice(...(hit.marks[0] ?? [0, 0])) },
      ),
    );
  };
  useEffect(() => {
    if (opensFirst && isCurrent) open(results[0]);
  });
  const moveTo = (index: number): void => {
    setChosen(keyOf(results[index]));
    document.getElementById(`${listId}-${index}`)?.scrollIntoView({ block: "nearest" });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.nativeEvent.isComposing || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (step) moveTo((active + step + results.length) % Math.max(1, results.length));
    else if (!isCurrent) setOpensFirst(true);
    else open(results[active]);
  };

  return (
    <Modal
      label="Search"
      onClose={onClose}
      className="max-md:clear-of-notch mx-auto h-(--visible-height) max-h-none w-screen max-w-none bg-raised shadow-xl max-md:pb-(--safe-bottom) md:mt-[max(0px,(var(--visible-height)-20rem)/5)] md:h-fit md:w-2xl md:rounded-2xl md:border"
    >
      <div className="flex h-full flex-col md:h-auto md:max-h-[clamp(var(--visible-height)*0.7,20rem,var(--visible-height)-2px)]">
        <div className="flex items-center gap-3 pr-2 pl-4">
          <Search className="size-4 shrink-0 text-muted" />
          <input
            role="combobox"
            aria-label="Search"
            aria-expanded
            aria-controls={listId}
            aria-activedescendant={active < 0 ? undefined : `${listId}-${active}`}
            placeholder="Search every conversation"
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            maxLength={MAX_SEARCH_LENGTH}
            className="h-13 min-w-0 flex-1 text-base outline-none! placeholder:text-muted"
            value={terms.q}
            onChange={(event) => change({ q: event.target.value })}
            onKeyDown={onKeyDown}
          />
          <IconButton icon={X} label="Close" onClick={onClose} />
        </div>
        <Filters terms={terms} onChange={change} />
        <div id={listId} role="listbox" aria-label="Results" className="min-h-0 overflow-y-auto p-2 empty:hidden">
          {results.map((result, index) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents: the keys are the search box's, which keeps the focus.
            <div
              key={keyOf(result)}
              id={`${listId}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              onPointerMove={() => setChosen(keyOf(result))}
              onClick={() => open(result)}
              className="flex min-h-11 cursor-pointer flex-col justify-center gap-0.5 rounded-lg px-2.5 py-2 aria-selected:bg-tint"
            >
              <ResultView result={result} />
            </div>
          ))}
        </div>
        <div className="flex flex-wrap gap-2 border-t px-3 py-2 empty:hidden">
          {hasMore.titles && <Button onClick={() => showMore("titles")}>More titles</Button>}
          {hasMore.hits && <Button onClick={() => showMore("hits")}>Show more</Button>}
          {hasMore.hits && <Button onClick={() => showMore("older")}>Skip to older conversations</Button>}
        </div>
        <div role="status" className="px-4 py-3 text-muted text-sm empty:hidden">
          {isCurrent &&
            results.length === 0 &&
            (terms.q.trim() ? `Nothing matches${hasMore.hits ? " so far" : ""}. ` : "Type what to look for. ")}
          {unindexed > 20 && `About ${counted(unindexed, "message")} are still being indexed.`}
          <ErrorText error={error} />
        </div>
      </div>
    </Modal>
  );
}

function ResultView({ result }: { result: Result }): ReactNode {
  const { hit, project, createdAt } = result;
  const about = [project && projectLabels([project]), DAY.format(new Date(createdAt))].filter(Boolean).join(" · ");
  return (
    <>
      {hit && <Snippet {...hit} />}
      <div className={`flex items-center gap-2 ${hit ? "text-muted text-xs" : "text-sm"}`}>
        {!hit && <MessageSquare className="size-4 shrink-0 text-muted" />}
        <span className="truncate">{titleOf(result)}</span>
        <span className="ml-auto max-w-1/2 shrink-0 truncate text-muted text-xs">{about}</span>
      </div>
    </>
  );
}

function Snippet({ snippet, marks }: Hit): ReactNode {
  return (
    <p dir="auto" className="line-clamp-2 text-sm wrap-anywhere">
      {marks.map(([start, end], index) => (
        <span key={start}>
          {snippet.slice(marks[index - 1]?.[1], start)}
          <mark className="rounded-sm bg-accent/20 font-medium text-ink">{snippet.slice(start, end)}</mark>
        </span>
      ))}
      {snippet.slice(marks.at(-1)?.[1])}
    </p>
  );
}

import { formatDuration, type Message, openMessage } from "@rejoin/plugin-sdk";
import { FeedFooter, render, useMessages, useStarredMessages, useStored, useTurns } from "@rejoin/plugin-sdk/react";
import { type ReactNode, useEffect, useState } from "react";
import { type Work, workOn } from "./work.ts";
import "./panel.css";

const PAGE_SIZE = 20;
/** Two lines of a prompt are shown until it is expanded, and this is more than they can hold. */
const PREVIEW_LENGTH = 400;
const TIME = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

function PromptHistory(): ReactNode {
  const all = useMessages({ roles: ["user"], pageSize: PAGE_SIZE });
  const stars = useStarredMessages({ roles: ["user"] });
  const turnFeed = useTurns();
  const [starredOnly, setStarredOnly] = useStored("starredOnly", false);
  const [problem, setProblem] = useState<string | null>(null);

  const prompts = all.messages.filter(({ promptIndex }) => promptIndex !== null);
  const byIndex = new Map(prompts.map((prompt, index) => [prompt.id, index]));
  const turns = new Map(turnFeed.turns.map((turn) => [turn.id as string | null, turn]));
  const feed = starredOnly ? stars : all;
  const shown = starredOnly ? stars.messages : prompts;

  // Turns are paged apart from prompts, and go back as far as the prompts need.
  const oldestTurnId = shown.find(({ turnId }) => turnId)?.turnId;
  const needsTurns =
    oldestTurnId && !turns.has(oldestTurnId) && turnFeed.hasMore && !turnFeed.loading && !turnFeed.error;
  useEffect(() => {
    if (needsTurns) void turnFeed.loadMore();
  });

  // A duration can end at the next prompt, so prompts go back as far as the stars do.
  const needsPrompts = shown.some(({ id }) => !byIndex.has(id)) && all.hasMore && !all.loading && !all.error;
  useEffect(() => {
    if (needsPrompts) void all.loadMore();
  });

  /** None is given until all that it depends on has been loaded, since that could change it. */
  const workOf = (prompt: Message): Work => {
    const index = byIndex.get(prompt.id);
    const hasAllTurns = turnFeed.hydrated && !turnFeed.hasMore;
    if (index === undefined || (prompt.turnId && !turns.has(prompt.turnId) && !hasAllTurns)) return null;
    return workOn(prompt, prompts[index + 1], turns);
  };

  // The feed catches up each time that the link returns, and what failed for want of the link is then old news.
  const isCurrent = !all.loading && !all.error;
  useEffect(() => {
    if (isCurrent) setProblem(null);
  }, [isCurrent]);

  const attempt = (action: Promise<unknown>, failure: string): void => {
    action.then(
      (outcome) => setProblem(outcome === false ? failure : null),
      (error) => setProblem(`${failure} ${error.message}`),
    );
  };

  return (
    <main aria-label="Prompt history">
      <nav aria-label="Show">
        <button type="button" aria-pressed={!starredOnly} onClick={() => setStarredOnly(false)}>
          All
        </button>
        <button type="button" aria-pressed={starredOnly} onClick={() => setStarredOnly(true)}>
          Starred
        </button>
        {problem && <p role="alert">{problem}</p>}
      </nav>
      <ol>
        {shown.toReversed().map((prompt) => (
          <Prompt
            key={prompt.id}
            prompt={prompt}
            work={workOf(prompt)}
            starred={stars.isStarred(prompt.id)}
            onStar={(starred) => attempt(stars.setStarred(prompt.id, starred), "The star was not saved.")}
            onJump={() => attempt(openMessage(prompt.id), "That prompt could not be opened.")}
          />
        ))}
      </ol>
      <FeedFooter feed={feed}>
        {shown.length === 0 && (starredOnly ? "Nothing is starred." : "No prompts yet.")}
      </FeedFooter>
    </main>
  );
}

interface PromptProps {
  prompt: Message;
  work: Work;
  starred: boolean;
  onStar(starred: boolean): void;
  onJump(): void;
}

function Prompt({ prompt: { promptIndex, createdAt, text }, work, starred, onStar, onJump }: PromptProps): ReactNode {
  const [expanded, setExpanded] = useState(false);
  return (
    <li>
      <header>
        <div>
          <b>#{promptIndex}</b>
          <time dateTime={createdAt}>{TIME.format(new Date(createdAt))}</time>
          <span title="How long the agent worked">{typeof work === "number" ? formatDuration(work) : work}</span>
        </div>
        <button
          type="button"
          aria-label={`Star prompt ${promptIndex}`}
          aria-pressed={starred}
          onClick={() => onStar(!starred)}
        >
          <Icon path="M12 3l2.8 5.7 6.2.9-4.5 4.4 1.1 6.2L12 17.3l-5.6 2.9L7.5 14 3 9.6l6.2-.9z" />
        </button>
        <button type="button" aria-label={`Go to prompt ${promptIndex}`} title="Show in the chat" onClick={onJump}>
          <Icon path="M9 14 4 9l5-5M4 9h11a5 5 0 0 1 5 5v6" />
        </button>
      </header>
      <button type="button" className="text" dir="auto" aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
        <span>{(expanded ? text : text.slice(0, PREVIEW_LENGTH)) || "No text"}</span>
      </button>
    </li>
  );
}

function Icon({ path }: { path: string }): ReactNode {
  return (
    <svg viewBox="0 0 24 24" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}

render(<PromptHistory />);

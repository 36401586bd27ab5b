import { formatDuration } from "@rejoin/plugin-sdk";
import { FeedFooter, render, useMessages } from "@rejoin/plugin-sdk/react";

function Prompts() {
  const feed = useMessages({ roles: ["user"] });
  return (
    <main>
      {feed.messages.map(({ id, text }) => (
        <article key={id}>{text}</article>
      ))}
      <FeedFooter feed={feed}>{formatDuration(65_000)}</FeedFooter>
    </main>
  );
}

render(<Prompts />);

import { formatDuration, type Turn } from "@rejoin/plugin-sdk";
import { FeedFooter, render, useTurns } from "@rejoin/plugin-sdk/react";
import { type ReactNode, useEffect } from "react";
import "./panel.css";

/** The totals count every turn, and the chart shows this many of the newest. */
const CHARTED_TURNS = 200;
const NUMBER = new Intl.NumberFormat();

const tokensOf = ({ usage }: Turn): number => (usage ? usage.inputTokens + usage.outputTokens : 0);
const cachedOf = ({ usage }: Turn): number => usage?.cachedTokens ?? 0;
const uncachedOf = (turn: Turn): number => Math.max(0, (turn.usage?.inputTokens ?? 0) - cachedOf(turn));
const durationOf = ({ startedAt, completedAt }: Turn): number =>
  completedAt ? Math.max(0, Date.parse(completedAt) - Date.parse(startedAt)) : 0;
/** Not one that is still queued, was withdrawn, or was emptied when its transcript was rewritten. */
const hasRun = ({ status, promptId, startsAfter, startedAt, completedAt, usage }: Turn): boolean =>
  status !== "queued" &&
  (promptId === null || startsAfter !== null) &&
  (status !== "cancelled" || completedAt !== startedAt || usage !== null);

const formatCost = ({ amount, currency }: NonNullable<Turn["cost"]>): string => `${amount.toFixed(2)} ${currency}`;

function Usage(): ReactNode {
  const feed = useTurns({ pageSize: 200 });
  useEffect(() => {
    if (feed.hasMore && !feed.loading && !feed.error) void feed.loadMore();
  });

  const turns = feed.turns.filter((turn) => hasRun(turn) && !turn.inherited);
  const hasInherited = feed.turns.some(({ inherited }) => inherited);
  const total = (measure: (turn: Turn) => number): number => turns.reduce((sum, turn) => sum + measure(turn), 0);
  // A turn's cost is that of its whole session so far.
  const cost = turns.findLast((turn) => turn.cost)?.cost;
  const charted = turns.slice(-CHARTED_TURNS).reverse();
  const mostTokens = Math.max(1, ...charted.map(tokensOf));
  const longest = Math.max(1, ...charted.map(durationOf));
  return (
    <main aria-label="Usage">
      <dl aria-label="Totals" aria-busy={feed.hasMore || !feed.hydrated}>
        <Total name="Input tokens" series="input" value={NUMBER.format(total(uncachedOf))} />
        {total(cachedOf) > 0 && (
          <Total name="Cached input tokens" series="cached" value={NUMBER.format(total(cachedOf))} />
        )}
        <Total
          name="Output tokens"
          series="output"
          value={NUMBER.format(total(({ usage }) => usage?.outputTokens ?? 0))}
        />
        <Total name="Time" series="time" value={formatDuration(total(durationOf))} />
        <Total name="Turns" value={NUMBER.format(turns.length)} />
        {cost && <Total name="Cost, by the agent's count" value={formatCost(cost)} />}
      </dl>
      {charted.length > 0 && (
        <table>
          {turns.length > charted.length && <caption>The newest {CHARTED_TURNS} turns</caption>}
          <thead>
            <tr>
              <th>Turn</th>
              <th>Tokens</th>
              <th>Time</th>
            </tr>
          </thead>
          <tbody>
            {charted.map((turn) => (
              <tr key={turn.id}>
                <th scope="row" title={turn.model ?? undefined}>
                  {turn.ordinal}
                </th>
                <td
                  title={
                    turn.usage
                      ? `${uncachedOf(turn)} in, ${cachedOf(turn)} cached, ${turn.usage.outputTokens} out`
                      : undefined
                  }
                >
                  {turn.usage ? NUMBER.format(tokensOf(turn)) : "not reported"}
                  <div className="track">
                    <Bar series="cached" share={cachedOf(turn) / mostTokens} />
                    <Bar series="input" share={uncachedOf(turn) / mostTokens} />
                    <Bar series="output" share={(turn.usage?.outputTokens ?? 0) / mostTokens} />
                  </div>
                </td>
                <td>
                  {turn.completedAt ? formatDuration(durationOf(turn)) : turn.status}
                  <div className="track">
                    <Bar series="time" share={durationOf(turn) / longest} />
                  </div>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <FeedFooter feed={feed}>
        {hasInherited
          ? "Turns that came from another version are counted there."
          : turns.length === 0 && "No turns yet."}
      </FeedFooter>
    </main>
  );
}

type Series = "cached" | "input" | "output" | "time";

function Total({ name, series, value }: { name: string; series?: Series; value: string }): ReactNode {
  return (
    <div>
      <dt data-series={series}>{name}</dt>
      <dd>{value}</dd>
    </div>
  );
}

function Bar({ series, share }: { series: Series; share: number }): ReactNode {
  return <span data-series={series} style={{ width: `${share * 100}%` }} />;
}

render(<Usage />);

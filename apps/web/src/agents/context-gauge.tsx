import type { Context, Cost } from "@rejoin/protocol";
import { clsx } from "clsx";
import type { ReactNode } from "react";
import type { Spending } from "./spending.ts";

/** Agents compact their history at about this point. */
const NEARLY_FULL_PERCENT = 80;

export const describeContext = ({ used, size }: Context): string =>
  `${used.toLocaleString("en")} of ${size.toLocaleString("en")} tokens`;

export function describeCost({ amount, currency }: Cost): string {
  const figure = amount > 0 && amount < 0.01 ? "<0.01" : amount.toFixed(2);
  return currency === "USD" ? figure.replace(/\d/, "$$$&") : `${figure} ${currency}`;
}

export function ContextGauge({ context, cost }: Spending): ReactNode {
  if (!context?.size) return null;
  const percent = Math.min(100, Math.round((100 * context.used) / context.size));
  return (
    <p
      title={`Context: ${describeContext(context)}`}
      className="ml-auto flex shrink-0 items-center gap-1.5 px-2 tabular-nums"
    >
      {cost && <span className="pr-1.5 max-sm:hidden">{describeCost(cost)}</span>}
      <span
        aria-hidden
        className={clsx("size-3 rounded-full", percent >= NEARLY_FULL_PERCENT ? "text-warn" : "text-accent")}
        style={{ background: `conic-gradient(currentColor ${percent}%, var(--color-line) 0)` }}
      />
      <span>
        <span className="sr-only">The context is </span>
        {percent}%<span className="sr-only"> full.</span>
      </span>
    </p>
  );
}

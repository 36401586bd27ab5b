import type { ReactNode } from "react";

/** Names beside their values. A name that has no value is left out. */
export function Facts({ facts }: { facts: Record<string, string | null | undefined> }): ReactNode {
  return (
    <dl className="grid grid-cols-[auto_1fr] gap-x-4 gap-y-2 text-sm">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name} className="contents">
            <dt className="font-medium">{name}</dt>
            <dd className="whitespace-pre-line text-muted wrap-anywhere">{value}</dd>
          </div>
        ))}
    </dl>
  );
}

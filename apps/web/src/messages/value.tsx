import type { ReactNode } from "react";
import { SCROLLABLE } from "../ui/scrollable.ts";
import { withoutEscapes } from "../work/terminal-text.ts";
import { PlainText } from "./plain-text.tsx";

export function Value({ label, value }: { label?: string; value: unknown }): ReactNode {
  if (value === undefined || value === null || value === "") return null;
  return (
    <div>
      {label && <div className="mb-1 font-medium text-muted text-xs">{label}</div>}
      <PlainText
        {...SCROLLABLE}
        text={typeof value === "string" ? withoutEscapes(value) : JSON.stringify(value, null, 2)}
        className="max-h-96 overflow-y-auto rounded-lg bg-panel px-3 py-2 font-mono text-[0.8125rem]"
      />
    </div>
  );
}

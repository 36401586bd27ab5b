import type { ReactNode } from "react";
import { CopyButton } from "./copy-button.tsx";
import { Hint } from "./notices.tsx";

/** A link, a token or a command, to be copied. */
export function Copyable({ name, text, children }: { name: string; text: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-col gap-1 rounded-xl border bg-panel py-2 pr-2 pl-4">
      <div className="flex items-center gap-2">
        <output aria-label={name} className="min-w-0 flex-1 select-all break-all font-mono text-[0.8125rem]">
          {text}
        </output>
        <CopyButton text={text} label={`Copy the ${name.toLowerCase()}`} />
      </div>
      <Hint>{children}</Hint>
    </div>
  );
}

import { lazy, type ReactNode, Suspense } from "react";
import { CopyButton } from "../ui/copy-button.tsx";

// The grammars load with the first code block. Without a network they may not, and the code stays plain.
const Highlighted = lazy(() => import("./highlighted.tsx").catch(() => ({ default: Plain })));

interface CodeProps {
  source: string;
  language: string | undefined;
}

function Plain({ source }: CodeProps): ReactNode {
  return source;
}

export function CodeBlock({ source, language }: CodeProps): ReactNode {
  return (
    <div className="not-prose my-4 overflow-hidden rounded-xl border bg-panel">
      <div className="flex items-center justify-between pt-1 pr-1 pl-4 text-muted text-xs">
        {language ?? "text"}
        <CopyButton text={source} label="Copy code" />
      </div>
      <pre dir="ltr" className="overflow-x-auto px-4 pb-3.5 text-[0.8125rem] leading-relaxed">
        <code>
          <Suspense fallback={source}>
            <Highlighted source={source} language={language} />
          </Suspense>
        </code>
      </pre>
    </div>
  );
}

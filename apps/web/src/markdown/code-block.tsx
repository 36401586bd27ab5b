import type { ReactNode } from "react";
import { OnDemand, useOnDemand } from "../lib/on-demand.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { SCROLLABLE } from "../ui/scrollable.ts";

const highlighter = new OnDemand(async () => {
  const { Highlighted, registerGrammars } = await import("./highlighted.tsx");
  await registerGrammars();
  return { Highlighted };
});

/** The grammars load with the first block that names a language. Until they have, the code is plain. */
export function Code({ source, language }: { source: string; language: string }): ReactNode {
  const state = useOnDemand(highlighter);
  return state.status === "loaded" ? <state.value.Highlighted source={source} language={language} /> : source;
}

export function CodeBlock({ source, language }: { source: string; language: string | undefined }): ReactNode {
  return (
    <div className="not-prose my-4 overflow-hidden rounded-xl border bg-panel">
      <div className="flex items-center justify-between pt-1 pr-1 pl-4 text-muted text-xs">
        {language ?? "text"}
        <CopyButton text={source} label="Copy code" />
      </div>
      <pre {...SCROLLABLE} dir="ltr" className="overflow-x-auto px-4 pb-3.5 text-[0.8125rem] leading-relaxed">
        <code>{language ? <Code source={source} language={language} /> : source}</code>
      </pre>
    </div>
  );
}

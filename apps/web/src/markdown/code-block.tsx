import { type ReactNode, useContext } from "react";
import { useOnDemand } from "../lib/on-demand.ts";
import { extras } from "../shell/load-extras.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { SCROLLABLE } from "../ui/scrollable.ts";
import { Code, IsGrowing } from "./code.tsx";

export function CodeBlock({ source, language }: { source: string; language: string | undefined }): ReactNode {
  const isDiagram = !useContext(IsGrowing) && language === "mermaid";
  const code = useOnDemand(extras, isDiagram);
  const text = (
    <pre {...SCROLLABLE} dir="ltr" className="overflow-x-auto px-4 pb-3.5 text-[0.8125rem] leading-relaxed">
      <code>
        <Code source={source} language={language === "mermaid" ? undefined : language} />
      </code>
    </pre>
  );
  return (
    <div className="not-prose my-4 overflow-hidden rounded-xl border bg-panel">
      <div className="flex items-center justify-between pt-1 pr-1 pl-4 text-muted text-xs">
        {language ?? "text"}
        <CopyButton text={source} label="Copy code" />
      </div>
      {isDiagram && code.status === "loaded" ? <code.value.Diagram source={source}>{text}</code.value.Diagram> : text}
    </div>
  );
}

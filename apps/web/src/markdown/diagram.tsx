import { type ReactNode, useEffect, useState } from "react";
import { OnDemand, useOnDemand } from "../lib/on-demand.ts";
import { usePageTheme } from "../lib/use-page-theme.ts";
import { SCROLLABLE } from "../ui/scrollable.ts";
import { type Drawing, draw, drawn, loadMermaid } from "./mermaid.ts";

/** A diagram is shrunk to fit only this far, and then scrolls, so that a phone can read it. */
const MIN_SCALE = 0.6;

const mermaid = new OnDemand(loadMermaid);

/** It is shown as an image, in which nothing can run or be fetched. Until then, and if it is not valid, its `children` are. */
export function Diagram({ source, children }: { source: string; children: ReactNode }): ReactNode {
  const code = useOnDemand(mermaid);
  const theme = usePageTheme();
  const [, setDrawn] = useState<Drawing | null>();
  useEffect(
    () => void (code.status === "loaded" && draw(code.value, source, theme).then(setDrawn)),
    [code, source, theme],
  );
  const drawing = drawn(source, theme);
  if (!drawing) {
    return (
      <>
        {children}
        {drawing === null && <p className="px-4 pb-3 text-muted text-xs">This diagram could not be drawn.</p>}
      </>
    );
  }
  const { url, width, height } = drawing;
  return (
    <div {...SCROLLABLE} className="overflow-x-auto px-4 pb-4">
      {/* biome-ignore lint/performance/noImgElement: a static export has no image optimiser. */}
      <img
        src={url}
        alt={`A diagram: ${source}`}
        {...{ width, height }}
        className="mx-auto"
        style={{ minWidth: width * MIN_SCALE }}
      />
    </div>
  );
}

import { clsx } from "clsx";
import { type ComponentProps, createContext, type ReactNode, useContext, useMemo, useState } from "react";
import { Button } from "../ui/button.tsx";

/** Past this, parsing or laying out a text would freeze the page. */
export const LONG_TEXT_LENGTH = 100_000;
const BEFORE_HIT_LENGTH = 2000;

/** In the message that a search led to, says where a text has the hit. */
export const HitLocator = createContext<((text: string) => [start: number, end: number] | null) | null>(null);

/** Of a long text it shows the beginning, or the part that a search found. */
export function PlainText({ text, className, ...props }: { text: string } & ComponentProps<"div">): ReactNode {
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > LONG_TEXT_LENGTH;
  const locateHit = useContext(HitLocator);
  const [hitStart, hitEnd] = useMemo(() => (cut && locateHit?.(text)) || [0, 0], [cut, locateHit, text]);
  const start = hitEnd > LONG_TEXT_LENGTH ? hitStart - BEFORE_HIT_LENGTH : 0;
  const end = start + LONG_TEXT_LENGTH;
  return (
    <div {...props} dir="auto" className={clsx("whitespace-pre-wrap wrap-anywhere", className)}>
      {cut ? `${start > 0 ? "…" : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? "…" : ""}\n` : text}
      {cut && (
        <Button className="mt-2 font-sans" onClick={() => setWhole(true)}>
          Show all {text.length.toLocaleString("en")} characters
        </Button>
      )}
    </div>
  );
}

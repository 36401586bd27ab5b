import { clsx } from "clsx";
import { type ComponentProps, type ReactNode, useState } from "react";
import { Button } from "../ui/button.tsx";

/** Past this, parsing or laying out a text would freeze the page. */
export const LONG_TEXT_LENGTH = 100_000;

export function PlainText({ text, className, ...props }: { text: string } & ComponentProps<"div">): ReactNode {
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > LONG_TEXT_LENGTH;
  return (
    <div {...props} dir="auto" className={clsx("whitespace-pre-wrap wrap-anywhere", className)}>
      {cut ? `${text.slice(0, LONG_TEXT_LENGTH).toWellFormed()}…\n` : text}
      {cut && (
        <Button className="mt-2 font-sans" onClick={() => setWhole(true)}>
          Show all {text.length.toLocaleString("en")} characters
        </Button>
      )}
    </div>
  );
}

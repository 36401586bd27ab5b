import { clsx } from "clsx";
import type { Token } from "marked";
import { memo, type ReactNode } from "react";
import { useOnDemand } from "../lib/on-demand.ts";
import { LONG_TEXT_LENGTH, PlainText } from "../messages/plain-text.tsx";
import { extras } from "../shell/preloading.ts";
import { ErrorBoundary } from "../ui/error-boundary.tsx";
import { parseBlocks } from "./blocks.ts";
import { toElement } from "./elements.tsx";

/** While a text streams only its last block is rendered again, unless a link's definition comes. */
const Block = memo(
  ({ token }: { token: Token; definitions: string }): ReactNode => toElement(token),
  (before, now) => before.token.raw === now.token.raw && before.definitions === now.definitions,
);

interface MarkdownProps {
  text: string;
  streaming: boolean;
}

function Blocks({ text, streaming }: MarkdownProps): ReactNode {
  const code = useOnDemand(extras, streaming);
  const remend = streaming && code.status === "loaded" ? code.value.remend : undefined;
  // Closes emphasis and the like that is still open, which would otherwise show as punctuation until it ends.
  const { blocks, links } = parseBlocks(text, remend && ((last) => remend(last, { linkMode: "text-only" })));
  const definitions = JSON.stringify(links);
  return (
    <div dir="auto" className={clsx("markdown prose", streaming && "streaming")}>
      {blocks.map((token, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a block keeps its place as the text grows.
        <Block key={index} token={token} definitions={definitions} />
      ))}
    </div>
  );
}

/** Text that is too long to parse, or nested too deeply for the parser, is shown as it is. */
export function Markdown(props: MarkdownProps): ReactNode {
  const plain = <PlainText text={props.text} />;
  if (props.text.length > LONG_TEXT_LENGTH) return plain;
  return (
    <ErrorBoundary fallback={plain}>
      <Blocks {...props} />
    </ErrorBoundary>
  );
}

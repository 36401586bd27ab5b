import { clsx } from "clsx";
import type { Token } from "marked";
import { memo, type ReactNode, useState } from "react";
import { useOnDemand } from "../lib/on-demand.ts";
import { LONG_TEXT_LENGTH, PlainText } from "../messages/plain-text.tsx";
import { extras } from "../shell/load-extras.ts";
import { ErrorBoundary } from "../ui/error-boundary.tsx";
import { parseBlocks } from "./blocks.ts";
import { IsGrowing } from "./code.tsx";
import { toElement } from "./elements.tsx";
import { GrowingText } from "./growing-text.ts";

/** While a text streams only its last block is rendered again, until the `version` changes. */
const Block = memo(
  ({ token, isGrowing }: { token: Token; isGrowing: boolean; version: string }): ReactNode => (
    <IsGrowing value={isGrowing}>{toElement(token)}</IsGrowing>
  ),
  (before, now) =>
    before.token.raw === now.token.raw && before.isGrowing === now.isGrowing && before.version === now.version,
);

interface MarkdownProps {
  text: string;
  streaming: boolean;
}

function Blocks({ text, streaming }: MarkdownProps): ReactNode {
  const code = useOnDemand(extras, streaming);
  const remend = streaming && code.status === "loaded" ? code.value.remend : undefined;
  // Closes emphasis and the like that is still open, which would otherwise show as punctuation until it ends.
  const mend = remend && ((last: string): string => remend(last, { linkMode: "text-only" }));
  const [growing] = useState(() => new GrowingText());
  const { blocks, links } = streaming ? growing.parse(text, mend) : parseBlocks(text);
  // A link's definition reaches into every block, and a finished text is drawn from one reading of the whole.
  const version = JSON.stringify([links, streaming]);
  return (
    <div dir="auto" className={clsx("markdown prose", streaming && "streaming")}>
      {blocks.map((token, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a block keeps its place as the text grows.
        <Block key={index} token={token} isGrowing={streaming && index === blocks.length - 1} version={version} />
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

import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import { memo, type ReactNode, useMemo } from "react";
import { Fragment, jsx, jsxs } from "react/jsx-runtime";
import { colour, type Part } from "./colours.ts";
import { groupsOf } from "./groups.ts";
import { GrowingCode } from "./growing-code.ts";

export { hasGrammar, registerGrammars } from "./colours.ts";

const GROUP_PARTS = 12;

const PartView = memo(
  ({ part }: { part: Part }): ReactNode => (
    <span className="code-part">{toJsxRuntime({ type: "root", children: part }, { Fragment, jsx, jsxs })}</span>
  ),
);

/** With a box around some parts, neither React nor the browser visits each of a long block's at every update. */
const PartGroup = memo(
  ({ parts }: { parts: Part[] }): ReactNode => (
    <span className="code-part">
      {parts.map((part, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a part keeps its place as the code grows.
        <PartView key={index} part={part} />
      ))}
    </span>
  ),
  (before, now) =>
    before.parts.length === now.parts.length && before.parts.every((part, nth) => part === now.parts[nth]),
);

interface HighlightedProps {
  source: string;
  language: string;
  isGrowing: boolean;
}

export const Highlighted = memo(({ source, language, isGrowing }: HighlightedProps): ReactNode => {
  const growing = useMemo(() => new GrowingCode(language), [language]);
  const parts = isGrowing ? growing.colour(source) : colour(language, source);
  // biome-ignore lint/suspicious/noArrayIndexKey: a part keeps its place as the code grows.
  return groupsOf(GROUP_PARTS, parts).map((group, index) => <PartGroup key={index} parts={group} />);
});

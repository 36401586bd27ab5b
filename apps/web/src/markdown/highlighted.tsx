import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import { memo, type ReactNode, useMemo } from "react";
import { Fragment, jsx, jsxs } from "react/jsx-runtime";
import { colour, type Part } from "./colours.ts";
import { GrowingCode } from "./growing-code.ts";

export { hasGrammar, registerGrammars } from "./colours.ts";

const PartView = memo(
  ({ part }: { part: Part }): ReactNode => (
    <span className="code-part">{toJsxRuntime({ type: "root", children: part }, { Fragment, jsx, jsxs })}</span>
  ),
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
  return parts.map((part, index) => <PartView key={index} part={part} />);
});

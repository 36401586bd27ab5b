import { createContext, type ReactNode, useContext } from "react";
import { OnDemand, useOnDemand } from "../lib/on-demand.ts";

const PLAIN_PART = /(?:[^\n]*\n|[^\n]+){1,32}/g;

/** True in the block at the end of a text that is streaming. */
export const IsGrowing = createContext(false);

const highlighter = new OnDemand(async () => {
  const { Highlighted, hasGrammar, registerGrammars } = await import("./highlighted.tsx");
  await registerGrammars();
  return { Highlighted, hasGrammar };
});

/** The grammars load with the first block that names a language. Until they have, the code is plain. */
export function Code({ source, language }: { source: string; language: string | undefined }): ReactNode {
  const state = useOnDemand(highlighter, Boolean(language));
  const isGrowing = useContext(IsGrowing);
  if (language && state.status === "loaded" && state.value.hasGrammar(language)) {
    return <state.value.Highlighted source={source} language={language} isGrowing={isGrowing} />;
  }
  return source.match(PLAIN_PART)?.map((part, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: a part keeps its place as the code grows.
    <span key={index} className="code-part">
      {part}
    </span>
  ));
}

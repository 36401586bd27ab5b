import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import { common, createLowlight } from "lowlight";
import type { ReactNode } from "react";
import { Fragment, jsx, jsxs } from "react/jsx-runtime";

const GRAMMARS_AT_A_TIME = 8;

const lowlight = createLowlight();

/** In several tasks, since building them all in one would stall an answer that is streaming. */
export async function registerGrammars(): Promise<void> {
  for (const [index, [name, grammar]] of Object.entries(common).entries()) {
    if (index % GRAMMARS_AT_A_TIME === 0) await new Promise((resolve) => setTimeout(resolve));
    lowlight.register(name, grammar);
  }
}

export function Highlighted({ source, language }: { source: string; language: string }): ReactNode {
  if (!lowlight.registered(language)) return source;
  return toJsxRuntime(lowlight.highlight(language, source), { Fragment, jsx, jsxs });
}

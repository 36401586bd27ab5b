import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { OnDemand, useOnDemand } from "../lib/on-demand.ts";
import type { Formula } from "./formulas.ts";

const typesetter = new OnDemand(() => import("./typeset.ts"));

/** It is shown as it was written until KaTeX has come, and if it is no TeX after all. */
export function FormulaView({ raw, text, isDisplayed }: Formula): ReactNode {
  const code = useOnDemand(typesetter);
  const typeset = code.status === "loaded" ? code.value.typeset : undefined;
  const target = useRef<HTMLSpanElement>(null);
  const [isSet, setSet] = useState(false);
  useLayoutEffect(
    () => setSet(typeset?.(text, target.current as HTMLElement, isDisplayed) ?? false),
    [typeset, text, isDisplayed],
  );
  return (
    <span dir="ltr" className={isDisplayed ? "formula" : undefined}>
      <span ref={target} className={isDisplayed ? undefined : "inline-formula"} />
      {isSet || raw}
    </span>
  );
}

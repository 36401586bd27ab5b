import { common, createLowlight } from "lowlight";
import { groupsOf } from "./groups.ts";

const GRAMMARS_AT_A_TIME = 8;
export const PART_LINES = 8;

const lowlight = createLowlight();

type Nodes = ReturnType<typeof lowlight.highlight>["children"];
/** Some whole lines of coloured code. A comment or a string that goes past them is closed, and opened again in the next. */
export type Part = Nodes;

/** In several tasks, since building them all in one would stall an answer that is streaming. */
export async function registerGrammars(): Promise<void> {
  for (const grammars of groupsOf(GRAMMARS_AT_A_TIME, Object.entries(common))) {
    await new Promise((resolve) => setTimeout(resolve));
    lowlight.register(Object.fromEntries(grammars));
  }
}

export const hasGrammar = (language: string): boolean => lowlight.registered(language);

export function colour(language: string, source: string): Part[] {
  return groupsOf(PART_LINES, toLines(lowlight.highlight(language, source).children)).map((lines) => lines.flat());
}

/** Each keeps its line break. The last has none, and may be empty. */
function toLines(nodes: Nodes): Nodes[] {
  const lines: Nodes[] = [[]];
  for (const node of nodes) {
    const [first = [], ...others] = linesOf(node);
    lines.at(-1)?.push(...first);
    for (const line of others) lines.push(line);
  }
  return lines;
}

function linesOf(node: Nodes[number]): Nodes[] {
  if (node.type === "element") {
    return toLines(node.children).map((children) =>
      children.length > 0 ? [{ ...node, children } as typeof node] : [],
    );
  }
  if (node.type !== "text" || !node.value.includes("\n")) return [[node]];
  return node.value.split("\n").map((text, nth, all) => {
    const value = nth < all.length - 1 ? `${text}\n` : text;
    return value ? [{ type: "text", value }] : [];
  });
}

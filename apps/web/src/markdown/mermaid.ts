import { newId, type Theme } from "@rejoin/protocol";

const MAX_KEPT_DRAWINGS = 50;
/** A diagram can set options of its own, but not these. */
const FIXED = [
  "secure",
  "securityLevel",
  "startOnLoad",
  "maxTextSize",
  "maxEdges",
  "suppressErrorRendering",
  "htmlLabels",
  "themeCSS",
  "fontFamily",
  "altFontFamily",
];

interface Mermaid {
  initialize(options: object): void;
  render(id: string, source: string): Promise<{ svg: string }>;
}

export interface Drawing {
  url: string;
  width: number;
  height: number;
}

/** A row that scrolls back into view must have its height at once. Null for a source that is not valid. */
const drawings = new Map<string, Drawing | null>();
const keyOf = (source: string, { mode }: Theme): string => `${mode} ${source}`;

export const drawn = (source: string, theme: Theme): Drawing | null | undefined => drawings.get(keyOf(source, theme));

/** Loads Mermaid's own bundle, which the page's build copies as it is. */
export function loadMermaid(): Promise<Mermaid> {
  const src = new URL("@mermaid-js/tiny/dist/mermaid.tiny.js", import.meta.url).href;
  return new Promise((resolve, onerror) => {
    const onload = (): void => resolve(Reflect.get(window, "mermaid"));
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}

export async function draw(mermaid: Mermaid, source: string, theme: Theme): Promise<Drawing | null> {
  const known = drawn(source, theme);
  if (known !== undefined) return known;
  mermaid.initialize({
    ...{ startOnLoad: false, securityLevel: "strict", suppressErrorRendering: true, htmlLabels: false, secure: FIXED },
    ...{ theme: theme.mode === "dark" ? "dark" : "neutral", fontFamily: theme.font },
  });
  const drawing = await mermaid.render(`diagram-${newId()}`, source).then(toDrawing, () => null);
  drawings.set(keyOf(source, theme), drawing);
  for (const old of [...drawings.keys()].slice(0, -MAX_KEPT_DRAWINGS)) drawings.delete(old);
  return drawing;
}

/** Mermaid writes SVG as HTML has it, which an image does not take. */
function toDrawing({ svg }: { svg: string }): Drawing | null {
  const root = new DOMParser().parseFromString(svg, "text/html").querySelector("svg");
  const { width = 0, height = 0 } = root?.viewBox.baseVal ?? {};
  if (!root || !width) return null;
  return {
    url: `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(root))}`,
    width,
    height,
  };
}

/** A pair of surrogates, a lone one, or any other escape, which is matched so that `\\ud83d` is not taken for one. */
const ESCAPE = /\\(?:ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(ud[89a-f][\da-f]{2})|.)/gi;

/** In JSON text, whose length stays as it was. */
export function replaceLoneSurrogates(json: string): string {
  if (!/\\u[dD]/.test(json)) return json;
  return json.replace(ESCAPE, (whole, lone) => (lone ? "\\ufffd" : whole));
}

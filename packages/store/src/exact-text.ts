// Postgres refuses NUL and lone surrogates, and a decoder may drop a leading byte-order mark. Each of these is stored
// as U+FFFF and four hex digits. Other text is untouched, so it stays searchable, and stored pieces can be joined in SQL.
const UNSTORABLE = /[\0\uFEFF\uFFFF\p{Surrogate}]/gu;
const ESCAPED = /\uFFFF([0-9a-f]{4})/g;

/** For a text longer than this, these searches are many times as quick as the pattern. */
const LONG = 1024;
const isStorable = (text: string): boolean =>
  text.isWellFormed() && !text.includes("\0") && !text.includes("\uFEFF") && !text.includes("\uFFFF");

export function escapeText(text: string): string {
  if (text.length > LONG && isStorable(text)) return text;
  return text.replace(UNSTORABLE, (unit) => `\uFFFF${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function unescapeText(stored: string): string {
  return stored.replace(ESCAPED, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

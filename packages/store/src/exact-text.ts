// Postgres refuses NUL and lone surrogates, and a decoder may drop a leading byte-order mark. Each of these is stored
// as U+FFFF and four hex digits. Other text is untouched, so it stays searchable, and stored pieces can be joined in SQL.
const UNSTORABLE = /[\0\uFEFF\uFFFF\p{Surrogate}]/gu;
const ESCAPED = /\uFFFF([0-9a-f]{4})/g;

export function escapeText(text: string): string {
  return text.replace(UNSTORABLE, (unit) => `\uFFFF${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function unescapeText(stored: string): string {
  return stored.replace(ESCAPED, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** A transcript's words and a file's name must not be able to move the cursor, or retitle the window. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
}

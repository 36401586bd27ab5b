const lines = (count, line) => Array.from({ length: count }, (_, nth) => `${line(nth)}\n`).join("");

/** Long enough to be drawn in many parts, with a comment and runs of blank lines that cross from one to the next. */
export const LONG_CODE = [
  lines(20, (n) => `  const first${n} = "text";`),
  `/*\n${lines(40, (n) => ` * const hidden${n} = 1;`)} */\n`,
  lines(20, () => ""),
  lines(30, (n) => (n % 3 ? `const last${n} = ${n};` : "")),
  "done();",
].join("");

/** Runs in the page. Selects the code in a message, and gives what that selected and how many lines high it is. */
export function selectCode(messageId) {
  const code = document.querySelector(`[data-message-id="${messageId}"] pre code`);
  getSelection().selectAllChildren(code);
  // A whole number, since WebKit rounds each line's height down.
  const lineHeight = 20;
  code.parentElement.style.lineHeight = `${lineHeight}px`;
  // A browser may end a selected block with a line break of its own.
  const text = String(getSelection()).replace(/\n$/, "");
  return { text, lines: Math.round(code.getBoundingClientRect().height / lineHeight) };
}

export const ALL_OF_IT = { text: LONG_CODE, lines: LONG_CODE.split("\n").length };

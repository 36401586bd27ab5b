// Reads the shape of a JSON text without building its values. Parsing 16 MiB of brackets or tiny elements takes
// seconds and most of a gigabyte, during which the server serves nobody.
import { RejoinError } from "./errors.ts";
import { MAX_DATA_DEPTH, MAX_JSON_DEPTH, MAX_JSON_VALUES } from "./limits.ts";

const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [...'"\\,[]{}'].map((mark) =>
  mark.charCodeAt(0),
);
const MAX_SHORT_FIELDS = 32;
const MAX_SHORT_FIELD_LENGTH = 2048;

export function assertParsable(text: string): void {
  if (text.length <= MAX_JSON_DEPTH) return;
  let values = 0;
  walk(text, (mark, depth) => {
    if (depth > MAX_JSON_DEPTH)
      throw new RejoinError(
        "too_large",
        `The JSON is nested over ${MAX_JSON_DEPTH} deep. A message's data may be ${MAX_DATA_DEPTH} deep.`,
      );
    if (mark !== "close" && ++values > MAX_JSON_VALUES) {
      throw new RejoinError("too_large", `The JSON has over ${MAX_JSON_VALUES} values.`);
    }
  });
}

/** The short fields of an object that could not be parsed, which may say what it was about. */
export function shortFieldsOf(text: string): object {
  const fields: string[] = [];
  let start = 0;
  walk(text, (mark, depth, at) => {
    if (depth !== 1 || fields.length === MAX_SHORT_FIELDS) return;
    if (mark !== "open" && at - start <= MAX_SHORT_FIELD_LENGTH) fields.push(text.slice(start, at));
    start = at + 1;
  });
  try {
    return JSON.parse(`{${fields.join()}}`);
  } catch {
    return {};
  }
}

/** Visits each bracket and comma that is outside a string. `depth` counts the array or object that it belongs to. */
function walk(text: string, visit: (mark: "open" | "comma" | "close", depth: number, at: number) => void): void {
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit === QUOTE) at = endOfString(text, at);
    else if (unit === COMMA) visit("comma", depth, at);
    else if (unit === OPEN_ARRAY || unit === OPEN_OBJECT) visit("open", ++depth, at);
    else if (unit === CLOSE_ARRAY || unit === CLOSE_OBJECT) visit("close", depth--, at);
  }
}

function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(quote - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return text.length;
}

import type { ReaderMemory } from "./memory.ts";

const [NEWLINE, QUOTE, BACKSLASH, OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST] = Buffer.from('\n"\\{}[]');
const END_OF_HEAD = Buffer.from("]}\n");
const START_OF_TAIL = Buffer.from('{"":0');

/** Rewrites a file's bytes, given in pieces of any size, as JSON lines. */
export type ToLines = (bytes: Buffer) => Buffer;

interface State {
  /** It is a document if its first line has nothing but the opening brace. */
  form: "empty" | "opened" | "lines" | "document";
  depth: number;
  inString: boolean;
  isEscaped: boolean;
  /** In a list that is one of the document's own fields, and whether that has turned out to hold objects. */
  list: "none" | "open" | "records";
}

/**
 * For a file that is either JSON lines, which pass as they are, or one pretty-printed document. That becomes a line for
 * each object in its lists, and a line for the fields before and after them. So a long document is never parsed whole,
 * and one that is cut off loses only its last object.
 */
export function unfoldDocuments(memory: ReaderMemory): ToLines {
  const initial: State = { form: "empty", depth: 0, inString: false, isEscaped: false, list: "none" };
  const state = memory.keep("document", initial);
  return (bytes) => {
    if (state.form === "lines") return bytes;
    const lines: Buffer[] = [];
    let kept = 0;
    const replace = (at: number, length: number, ...others: Buffer[]): void => {
      lines.push(bytes.subarray(kept, at), ...others);
      kept = at + length;
    };
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at] as number;
      if (state.form !== "document" && decideForm(state, byte) === "lines") break;
      if (state.inString) {
        state.inString = state.isEscaped || byte !== QUOTE;
        state.isEscaped = !state.isEscaped && byte === BACKSLASH;
        continue;
      }
      const isInList = state.depth === 2 && state.list !== "none";
      if (byte === OPEN_OBJECT || byte === OPEN_LIST) state.depth++;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) state.depth--;

      if (isInList && byte === OPEN_OBJECT) {
        if (state.list === "open") replace(at, 0, END_OF_HEAD);
        state.list = "records";
      } else if (isInList && byte === CLOSE_LIST) {
        if (state.list === "records") replace(at, 1, START_OF_TAIL);
        state.list = "none";
      } else if (byte === OPEN_LIST && state.depth === 2) state.list = "open";
      else if (byte === QUOTE) state.inString = true;
      else if (byte === CLOSE_OBJECT && state.depth === (state.list === "records" ? 2 : 0)) {
        replace(at + 1, 0, Buffer.from("\n"));
      } else if (byte === NEWLINE || (isInList && state.list === "records")) replace(at, 1);
    }
    return Buffer.concat([...lines, bytes.subarray(kept)]);
  };
}

function decideForm(state: State, byte: number): State["form"] {
  // Spaces, and a byte-order mark.
  const isBlank = byte <= 0x20 || byte >= 0x80;
  if (state.form === "empty" && byte === OPEN_OBJECT) state.form = "opened";
  else if (state.form === "opened" && byte === NEWLINE) state.form = "document";
  else if (!isBlank) state.form = "lines";
  return state.form;
}

import { type Logger, pino } from "pino";

export const LOG_LEVELS = ["debug", "info", "error", "silent"];

/** JSON lines on stderr. No line is given a body, a query, a header or a title. */
export function createLog(level = "error"): Logger {
  return pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
}

/** Of an error's fields only its code is kept, since the rest may quote people's text. */
export function createErrorLog(log = createLog()): (error: unknown) => void {
  return (error) => {
    const { message, cause = error } = error as Error;
    const { code, stack } = cause as NodeJS.ErrnoException;
    // So do the messages of JSON's parser, and of the database when it refuses a value.
    const quotesText = cause instanceof SyntaxError || /^(22|P0)\w{3}$/.test(code ?? "");
    const frames = stack?.split("\n").filter((line) => line.startsWith("    at "));
    if (quotesText) log.error({ code, stack: frames?.join("\n") }, "A value could not be read or stored.");
    else log.error({ code, stack }, message);
  };
}

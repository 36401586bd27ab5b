import { pino } from "pino";

/** Logs JSON lines to stderr. Of an error's fields only its code is kept, since the rest may quote people's text. */
export function createErrorLog(): (error: unknown) => void {
  const logger = pino({ base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
  return (error) => {
    const { message, cause = error } = error as Error;
    const { code, stack } = cause as NodeJS.ErrnoException;
    logger.error({ code, stack }, message);
  };
}

import { hash, randomUUID } from "node:crypto";

const TIME = "2026-01-02T03:04:05.000Z";

/** The records of a Gemini CLI session. */
export const geminiLines = {
  nameOf: (sessionId: string): string => `session-2026-01-02T03-04-${sessionId.slice(0, 8)}.jsonl`,
  metadata: (sessionId: string, workspace = "/app", more: object = {}): object => ({
    sessionId,
    projectHash: hash("sha256", workspace),
    startTime: TIME,
    lastUpdated: new Date().toISOString(),
    ...more,
  }),
  message: (type: string, content: unknown, more: object = {}): object => ({
    id: randomUUID(),
    timestamp: TIME,
    type,
    content,
    ...more,
  }),
  /** A prompt and an answer for each text. */
  chat: (...texts: string[]): object[] =>
    texts.flatMap((text) => [
      geminiLines.message("user", [{ text }]),
      geminiLines.message("gemini", `Re: ${text}`, { model: "gemini", tokens: { input: 10, output: 2, thoughts: 1 } }),
    ]),
};

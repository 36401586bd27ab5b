// Errors that have no caller to fail, in a store, a server's log or a page. Both test runners check for them after each test.
const unchecked: unknown[] = [];

/** Pass it as `onError`. */
export function failTest(error: unknown): void {
  unchecked.push(error);
}

/** For a test that causes such errors on purpose. Any other still fails it. */
export function failTestUnless(expected: RegExp | null): (error: unknown) => void {
  return (error) => {
    if (!expected?.test(describe(error))) failTest(error);
  };
}

export function assertNoBackgroundErrors(): void {
  const errors = unchecked.splice(0);
  if (errors.length === 0) return;
  const distinct = [...new Set(errors.map(describe))];
  throw new Error(`An error happened in the background:\n- ${distinct.join("\n- ")}`, { cause: errors[0] });
}

/** With its causes, since "The database is unavailable" says nothing of why. */
function describe(error: unknown): string {
  return error instanceof Error && error.cause ? `${error} ${describe(error.cause)}` : `${error}`;
}

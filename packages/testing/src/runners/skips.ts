/** Names the tests that did not run. Gives false if that should fail the run, as it does in CI. */
export function reportSkips(skipped: { name: string; reason: string | undefined }[]): boolean {
  if (skipped.length === 0) return true;
  const lines = skipped.map(({ name, reason }) => `- ${name}: ${reason ?? "no reason was given"}`);
  console.error(["These tests were skipped, which fails the run if CI is set:", ...lines].join("\n"));
  return !process.env.CI;
}

import { Prose } from "./prose.ts";

/** Headings, prose, lists, code and tables, of at least that length. */
export function markdownAnswer(length: number): string {
  const prose = new Prose(1);
  const lines = (count: number, line: () => string): string => Array.from({ length: count }, line).join("\n");
  const blocks: string[] = [];
  while (blocks.join("").length < length) {
    blocks.push(
      `## ${prose.sentences(30)}`,
      `${prose.sentences(300)} **${prose.word()}** \`${prose.identifier()}\` ${prose.sentences(200)}`,
      lines(5, () => `- ${prose.sentences(60)}`),
      `\`\`\`ts\n${prose.code(1200)}\`\`\``,
      `| File | Change |\n|---|---|\n${lines(6, () => `| ${prose.path()} | ${prose.sentences(40)} |`)}`,
    );
  }
  return blocks.join("\n\n");
}

import { asBlocks, asObject, asText } from "../read/fields.ts";

export function isImageOver(length: number, block: unknown): boolean {
  const { type, source } = asObject(block);
  return type === "image" && asText(asObject(source).data).length > length;
}

/** By itself, or in a tool's result. */
export function holdsImageOver(length: number, content: unknown): boolean {
  return asBlocks(content)
    .flatMap((block) => [block, ...asBlocks(block.content)])
    .some((block) => isImageOver(length, block));
}

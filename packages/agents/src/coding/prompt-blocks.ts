import { stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { attachmentsOf, type Message } from "@rejoin/protocol";
import { type AttachmentContext, attachmentBlocks } from "./attachment-blocks.ts";

const MAX_MENTIONS = 50;
/** A path with a space in it is quoted. */
const MENTION = /(?<!\S)@(?:"([^"\n]+)"|(\S*[^\s.,;:!?)]))/g;

/** What an agent is sent for some prompts. `text` is their own, with whatever the agent has to be told first. */
export async function blocksOf(
  prompts: Message[],
  text: string,
  folder: string,
  context: AttachmentContext,
): Promise<acp.ContentBlock[]> {
  return [
    // Providers refuse a blank text.
    ...(text.trim() ? [{ type: "text", text: text.toWellFormed() } as const] : []),
    ...(await mentionsIn(prompts.map((prompt) => prompt.text).join("\n"), folder)),
    ...(await attachmentBlocks(prompts.flatMap(attachmentsOf), context)),
  ];
}

/** Links to the workspace's files that a text names after an `@`. */
async function mentionsIn(text: string, folder: string): Promise<acp.ContentBlock[]> {
  const paths = new Set(
    Array.from(text.matchAll(MENTION), ([, quoted, bare]) => resolve(folder, quoted ?? bare ?? "")),
  );
  const links: acp.ContentBlock[] = [];
  for (const path of [...paths].filter((one) => one.startsWith(join(folder, "/"))).slice(0, MAX_MENTIONS)) {
    const found = await stat(path).catch(() => null);
    if (found?.isFile()) links.push({ type: "resource_link", name: basename(path), uri: pathToFileURL(path).href });
  }
  return links;
}

import type { Conversation } from "@rejoin/protocol";

export function titleOf({ title }: Pick<Conversation, "title">): string {
  return title.trim() || "Untitled";
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

import type { Conversation } from "@rejoin/protocol";

export function titleOf({ title }: Pick<Conversation, "title">): string {
  return title.trim() || "Untitled";
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
export const formatTime = (time: string): string => TIME.format(new Date(time));

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
/** Such as "at 3:00 PM", with the date only if that is not today's. */
export function formatWhen(time: string): string {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString() ? `at ${CLOCK.format(date)}` : `on ${formatTime(time)}`;
}

/** For each project, the fewest of its last parts that tell it from the others. */
export function projectLabels(names: string[]): string[] {
  const ending = (name: string, parts: number): string => name.split(/[/\\]/).filter(Boolean).slice(-parts).join("/");
  return names.map((name) => {
    const isUnique = (parts: number): boolean =>
      names.every((other) => other === name || ending(other, parts) !== ending(name, parts));
    const parts = [1, 2, 3].find(isUnique);
    return (parts && ending(name, parts)) || name || "No project";
  });
}

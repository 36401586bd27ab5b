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

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
/** As short as it can be: without the date if that is today's, and without the year if that is this one. */
export function formatMoment(time: string): string {
  const [date, now] = [new Date(time), new Date()];
  if (date.toDateString() === now.toDateString()) return CLOCK.format(date);
  return (date.getFullYear() === now.getFullYear() ? DAY : TIME).format(date);
}

/** Such as "40 s", "14 min" or "2 h 10 min". */
export function formatSpan(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return `${Math.max(0, Math.floor(ms / 1000))} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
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

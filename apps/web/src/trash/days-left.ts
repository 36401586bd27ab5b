import { TRASH_DAYS, TRASH_LIFETIME_MS } from "@rejoin/protocol";
import { counted } from "../lib/words.ts";

const DAY_MS = TRASH_LIFETIME_MS / TRASH_DAYS;

/** Such as "12 days". It is never more than the whole time, though this device's clock may be behind the server's. */
export function daysLeft(trashedAt: string): string {
  const days = (Date.parse(trashedAt) + TRASH_LIFETIME_MS - Date.now()) / DAY_MS;
  return days < 1 ? "less than a day" : counted(Math.min(Math.ceil(days), TRASH_DAYS), "day");
}

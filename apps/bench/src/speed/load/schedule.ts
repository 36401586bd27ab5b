export interface Load {
  conversations: number;
  /** In each conversation. */
  tokensPerSecond: number;
  seconds: number;
}

export interface Schedule extends Load {
  /** On the shared clock. */
  startsAt: number;
}

/** When a conversation's nth token of this schedule is to be written. Conversations take turns, evenly spaced. */
export function dueAt(schedule: Schedule, conversation: number, nth: number): number {
  return schedule.startsAt + ((nth + conversation / schedule.conversations) * 1000) / schedule.tokensPerSecond;
}
